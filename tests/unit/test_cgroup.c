/* The memory limit, from a folder that is laid out as the kernel's. */
#include "base/file.h"
#include "cgroup.h"
#include "unit.h"

#include <sys/stat.h>
#include <unistd.h>

static void put(const char *path, const char *text) {
    failure why;
    assert_true(file_replace(path, text, strlen(text), &why));
}

static int64_t limit_of(const char *membership) {
    put("membership", membership);
    return cgroup_memory_limit("membership", ".");
}

TEST(the_least_limit_on_the_way_to_the_root_counts) {
    char folder[] = "/tmp/cgroup-XXXXXX";
    assert_true(mkdtemp(folder) && !chdir(folder) && !mkdir("a", 0700) && !mkdir("a/b", 0700));
    assert_int_equal(cgroup_memory_limit("membership", "."), INT64_MAX);
    put("a/b/memory.max", "max\n");
    assert_int_equal(limit_of("0::/a/b\n"), INT64_MAX);
    put("a/memory.max", "8589934592\n");
    put("memory.max", "9000000000\n");
    assert_int_equal(limit_of("1:name=systemd:/c\n0::/a/b\n"), 8589934592);
    assert_int_equal(limit_of("0::/\n"), 9000000000);
    assert_int_equal(limit_of("4:memory:/a/b\n"), INT64_MAX);
    static const char *const MADE[] = {"a/b/memory.max", "a/b",       "a/memory.max", "a",
                                       "memory.max",     "membership"};
    for (size_t i = 0; i < COUNT_OF(MADE); i++)
        assert_int_equal(remove(MADE[i]), 0);
    assert_int_equal(rmdir(folder), 0);
}

RUN_TESTS(cmocka_unit_test(the_least_limit_on_the_way_to_the_root_counts))
