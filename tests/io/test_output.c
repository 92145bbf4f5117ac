/* Outputs on a real file system. Each test runs in an empty folder of its own. */
#include "core/file.h"
#include "io/archive/pack.h"
#include "io/formats.h"
#include "io/writer.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <sndfile.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[32];

/* Hidden ones too. */
static size_t count_files(bool and_remove)
{
    glob_t found;
    glob("{*,.[!.]*}", GLOB_BRACE, NULL, &found);
    const size_t count = found.gl_pathc;
    for (size_t i = 0; and_remove && i < count; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

static int enter_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof(folder), "/tmp/gpusig-test-XXXXXX");
    return !mkdtemp(folder) || chdir(folder);
}

static int leave_folder(void **state)
{
    (void)state;
    count_files(true);
    return chdir("/") || rmdir(folder);
}

static void make_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_holds(const char *path, const char *text)
{
    char found[32] = "";
    const int fd = open(path, O_RDONLY);
    assert_true(read(fd, found, sizeof(found) - 1) >= 0);
    close(fd);
    assert_string_equal(found, text);
}

static gsig_output *begin(const char *path, bool overwrite)
{
    gsig_output *output;
    assert_int_equal(gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = path, .overwrite = overwrite), &output), GSIG_OK);
    assert_int_equal(gsig_output_write(output, "new", 3), GSIG_OK);
    return output;
}

static gsig_status commit(gsig_output *output)
{
    const gsig_status status = gsig_output_commit(output);
    gsig_output_close(output);
    return status;
}

static void appears_only_when_committed(void **state)
{
    (void)state;
    gsig_output_close(begin("out", false));
    assert_int_equal(count_files(false), 0);

    gsig_output *output = begin("out", false);
    assert_int_not_equal(access("out", F_OK), 0);
    assert_int_equal(gsig_output_commit(output), GSIG_OK);
    assert_int_equal(gsig_output_write(output, "more", 4), GSIG_ERROR_INVALID);
    gsig_output_close(output);
    assert_holds("out", "new");
    assert_int_equal(count_files(false), 1);
}

static void replaces_only_when_committed(void **state)
{
    (void)state;
    make_file("out", "old");
    assert_int_equal(chmod("out", 0640), 0);
    gsig_output_close(begin("out", true));
    assert_holds("out", "old");

    struct stat st;
    assert_int_equal(commit(begin("out", true)), GSIG_OK);
    assert_holds("out", "new");
    assert_int_equal(stat("out", &st), 0);
    assert_int_equal(st.st_mode & 0777, 0640);
    assert_int_equal(count_files(false), 1);
}

static void spares_a_file_that_appears_meanwhile(void **state)
{
    (void)state;
    gsig_output *output = begin("out", false);
    make_file("out", "other");
    assert_int_equal(commit(output), GSIG_ERROR_IO);
    assert_holds("out", "other");
    assert_int_equal(count_files(false), 1);
}

static void writes_through_links(void **state)
{
    (void)state;
    assert_int_equal(symlink("real", "near") || symlink("./near", "far"), 0);
    assert_int_equal(commit(begin("far", false)), GSIG_OK);
    assert_holds("real", "new");

    make_file("real", "old");
    assert_int_equal(commit(begin("far", true)), GSIG_OK);
    assert_holds("real", "new");
    assert_int_equal(count_files(false), 3);
}

static void refusals(void **state)
{
    (void)state;
    static const struct {
        const char *path, *input, *cause;
        bool overwrite;
    } cases[] = {
        { .path = "in", .cause = "exists" },
        { .path = "./in", .input = "in", .overwrite = true, .cause = "same file" },
        { .path = "hard", .input = "in", .overwrite = true, .cause = "same file" },
        { .path = "soft", .input = "in", .overwrite = true, .cause = "same file" },
        { .path = "in", .input = "soft", .overwrite = true, .cause = "same file" },
        { .path = "in", .input = "-", .overwrite = true, .cause = "same file" },
        { .path = ".", .overwrite = true, .cause = "Is a directory" },
        { .path = "missing/out", .cause = "No such file" },
        { .path = "missing/", .cause = "No such file" },
        { .path = "in/out", .cause = "Not a directory" },
        { .path = "loop", .cause = "symbolic links" },
    };
    make_file("in", "old");
    assert_int_equal(link("in", "hard") || symlink("in", "soft") || symlink("loop", "loop"), 0);
    assert_non_null(freopen("in", "r", stdin));

    for (int i = 0; i < COUNT(cases); i++) {
        gsig_output *output;
        const gsig_output_params params =
            GSIG_OUTPUT_PARAMS(.path = cases[i].path, .input = cases[i].input, .overwrite = cases[i].overwrite);
        assert_int_equal(gsig_output_open(&params, &output), GSIG_ERROR_IO);
        assert_null(output);
        assert_ptr_equal(strstr(gsig_last_error(), cases[i].path), gsig_last_error());
        assert_non_null(strstr(gsig_last_error(), cases[i].cause));
    }
    assert_holds("in", "old");
    assert_int_equal(count_files(false), 4);
}

static void closed_pipe_is_an_error_not_a_signal(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    const int reading = open("fifo", O_RDONLY | O_NONBLOCK);
    gsig_output *output = begin("fifo", false);
    close(reading);
    assert_int_equal(gsig_output_write(output, "more", 4), GSIG_ERROR_IO);
    assert_string_equal(gsig_last_error(), "fifo: Broken pipe");
    assert_int_equal(commit(output), GSIG_ERROR_IO);
}

static void discard_all_removes_named_temporaries(void **state)
{
    (void)state;
    static temp_name temps[3]; /* their paths are not freed, since the process is meant to end */
    for (int i = 0; i < COUNT(temps); i++) {
        assert_int_equal(temp_name_make(&temps[i], folder), GSIG_OK);
        make_file(temps[i].path, "part");
    }
    temp_name_release(&temps[1]);
    assert_int_equal(count_files(false), 2);
    gsig_output_discard_all();
    assert_int_equal(count_files(false), 0);
}

/* Drives the writer by hand, to leave a hole in the file where 4 GiB of silence would go. */
static void wav_turns_rf64_past_4_gib(void **state)
{
    (void)state;
    const int16_t last[] = { 123, -456 };
    writer w = { .format = GSIG_FORMAT(.dtype = GSIG_INT16, .channels = 2, .rate = 48000),
                 .type = GSIG_SAMPLE_S16,
                 .frames = (1 << 30) + 9,
                 .state = calloc(1, writer_wav.state_size) };
    assert_non_null(w.state);
    assert_int_equal(gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = "big.wav"), &w.output), GSIG_OK);
    assert_int_equal(writer_wav.open(&w), GSIG_OK);
    assert_int_equal(output_write_at(w.output, output_size(w.output) + 4 * (w.frames - 1), last, 4), GSIG_OK);
    assert_int_equal(writer_wav.finish(&w), GSIG_OK);
    writer_wav.close(&w);
    free(w.state);
    assert_int_equal(commit(w.output), GSIG_OK);

    SF_INFO info = { 0 };
    int16_t found[4];
    SNDFILE *file = sf_open("big.wav", SFM_READ, &info);
    assert_int_equal(info.format, SF_FORMAT_RF64 | SF_FORMAT_PCM_16);
    assert_int_equal(info.frames, w.frames);
    assert_int_equal(sf_seek(file, -1, SEEK_END), w.frames - 1);
    assert_int_equal(sf_readf_short(file, found, 2), 1);
    assert_memory_equal(found, last, sizeof(last));
    sf_close(file);
}

/* POSIX's header holds a size in octal, up to 8 GiB. Past that it is in base 256, and the header is still one block. */
static void tar_header_holds_9_gib(void **state)
{
    (void)state;
    gsig_output *output;
    assert_int_equal(gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = "big.tar"), &output), GSIG_OK);
    assert_int_equal(pack_tar_header(output, 0, "big", INT64_C(9) << 30), GSIG_OK);
    assert_int_equal(commit(output), GSIG_OK);

    uint8_t header[TAR_BLOCK + 1];
    FILE *file = fopen("big.tar", "rb");
    assert_non_null(file);
    assert_int_equal(fread(header, 1, sizeof(header), file), TAR_BLOCK);
    fclose(file);
    assert_memory_equal(header + 124, "\x80\0\0\0\0\0\0\x02\x40\0\0\0", 12);
}

static gsig_status take_ten_frames(void *user, const gsig_block *block)
{
    *(int64_t *)user += block->frames;
    return *(int64_t *)user > 10 ? gsig_fail(GSIG_ERROR_CANCELLED, "enough") : GSIG_OK;
}

static void callback_sink(void **state)
{
    (void)state;
    int64_t frames = 0;
    gsig_sink *sink;
    assert_int_equal(gsig_sink_from_callback(take_ten_frames, &frames, &sink), GSIG_OK);
    assert_int_equal(gsig_sink_write(sink, &GSIG_BLOCK(.frames = 7)), GSIG_OK);
    assert_int_equal(gsig_sink_write(sink, &GSIG_BLOCK(.frames = 7)), GSIG_ERROR_CANCELLED);
    assert_string_equal(gsig_last_error(), "enough");
    assert_int_equal(frames, 14);
    gsig_sink_close(sink);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(appears_only_when_committed),
        IN_FOLDER(replaces_only_when_committed),
        IN_FOLDER(spares_a_file_that_appears_meanwhile),
        IN_FOLDER(writes_through_links),
        IN_FOLDER(refusals),
        IN_FOLDER(closed_pipe_is_an_error_not_a_signal),
        IN_FOLDER(discard_all_removes_named_temporaries),
        IN_FOLDER(wav_turns_rf64_past_4_gib),
        IN_FOLDER(tar_header_holds_9_gib),
        cmocka_unit_test(callback_sink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
