#include "pipeline/video/upright.h"

#include "core/image.h"

gsig_status upright_chain(gsig_pixels given, gsig_pixels wanted, orientation o, gsig_parsed_chain **chain)
{
    static const char *const degrees[] = { "0", "90", "180", "270" };
    const pixel_layout *layout = pixel_layout_of(wanted);
    if (o.rotation % 180 && layout->shift_x != layout->shift_y) /* 4:2:2 on its side would be 4:4:0 */
        wanted = layout->depth.bytes == 1 ? GSIG_PIXELS_YUV444P : GSIG_PIXELS_YUV444P10;
    TRY(gsig_parsed_chain_create_empty(chain));
    if (given != wanted)
        TRY(gsig_parsed_chain_append(*chain, "format", &(gsig_setting){ "pixels", gsig_pixels_name(wanted) }, 1));
    const gsig_setting turn[] = { { "degrees", degrees[o.rotation / 90 & 3] },
                                  { "mirror", o.mirrored ? "true" : "false" } };
    return o.rotation || o.mirrored ? gsig_parsed_chain_append(*chain, "rotate", turn, COUNT(turn)) : GSIG_OK;
}
