/* The stages that come between a decoder and a user's chain. */
#include "core/image.h"
#include "io/ffmpeg/seam_video.h"

#include <stdio.h>

void upright_stages(char text[UPRIGHT_SIZE], gsig_pixels given, gsig_pixels wanted, orientation o)
{
    const pixel_layout *layout = pixel_layout_of(wanted);
    if (o.rotation % 180 && layout->shift_x != layout->shift_y) /* 4:2:2 on its side would be 4:4:0 */
        wanted = layout->depth.bytes == 1 ? GSIG_PIXELS_YUV444P : GSIG_PIXELS_YUV444P10;
    int length = 0;
    *text = 0;
    if (given != wanted)
        length = snprintf(text, UPRIGHT_SIZE, "format=%s,", gsig_pixels_name(wanted));
    if (o.rotation || o.mirrored)
        snprintf(text + length, (size_t)(UPRIGHT_SIZE - length), "rotate=%d%s,", o.rotation,
                 o.mirrored ? ":mirror=true" : "");
}
