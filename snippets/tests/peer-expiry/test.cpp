#include "check.h"

#include <algorithm>
#include <vector>

#include "snippet.cpp"

// The peers are numbered from 1, and the cutoff is 100.
static void check_survivors(std::initializer_list<std::time_t> times, const char *expected)
{
    std::map<int, Peer> peers;
    int id = 0;
    for (std::time_t time : times)
        peers[++id] = Peer{"peer", time};

    expire_peers(peers, 100);

    std::string left;
    for (const auto &entry : peers)
        left += (left.empty() ? "" : " ") + std::to_string(entry.first);
    check_text(left.c_str(), expected);
}

static void test_fresh()
{
    check_survivors({100, 101, 500}, "1 2 3");
}

static void test_one()
{
    check_survivors({200, 99, 200}, "1 3");
}

static void test_adjacent()
{
    check_survivors({200, 1, 2, 3, 200}, "1 5");
}

static void test_ends()
{
    check_survivors({1, 200, 2}, "2");
}

static void test_all()
{
    check_survivors({1, 2, 3}, "");
}

void check_all()
{
    check_run("keeps peers seen at or after the cutoff", test_fresh);
    check_run("removes one expired peer", test_one);
    check_run("removes adjacent expired peers", test_adjacent);
    check_run("removes the first and the last peer", test_ends);
    check_run("removes every peer when all have expired", test_all);
}
