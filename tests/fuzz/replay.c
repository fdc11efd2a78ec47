/* Runs a target on each file in the folder that is named, in place of libFuzzer. */
#include "fuzz.h"

#include "base/file.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>

int main(int count, char **words) {
    DIR *folder = count == 2 ? opendir(words[1]) : NULL;
    int files = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[PATH_MAX];
        buffer bytes = {0};
        failure why;
        snprintf(path, sizeof path, "%s/%s", words[1], entry->d_name);
        if (entry->d_name[0] == '.')
            continue;
        if (!file_read(path, SIZE_MAX, &bytes, &why)) {
            fprintf(stderr, "%s\n", why.message);
            exit(EXIT_FAILURE);
        }
        LLVMFuzzerTestOneInput(bytes.data, bytes.size);
        buffer_free(&bytes);
        files++;
    }
    if (folder)
        closedir(folder);
    printf("%d files\n", files);
    return files ? EXIT_SUCCESS : EXIT_FAILURE;
}
