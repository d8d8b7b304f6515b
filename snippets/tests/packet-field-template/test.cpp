#include "check.h"
#include "snippet.cpp"

static const unsigned char check_bytes[] = {0x11, 0x22, 0x1f, 0x90, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88};
static std::size_t check_size;

std::size_t PacketReader::size() const
{
    return check_size;
}

template <typename T>
T PacketReader::get(std::size_t offset) const
{
    check_that(offset + sizeof(T) <= check_size, "it read past the end of the packet");
    T value = 0;
    for (std::size_t i = 0; i < sizeof(T); i++)
        value = static_cast<T>(value << 8 | check_bytes[offset + i]);
    return value;
}

struct CheckOtherReader {
    std::size_t size() const { return 4; }

    template <typename T>
    T get(std::size_t) const { return 443; }
};

static void test_port()
{
    std::uint16_t port = 0;
    check_size = 4;
    check_that(read_port(PacketReader{}, port), "expected true, got false");
    check_equal(port, 8080, "port");
}

static void test_short()
{
    std::uint16_t port = 0;
    check_size = 3;
    check_that(!read_port(PacketReader{}, port), "expected false, got true");
}

static void test_other_reader()
{
    std::uint16_t port = 0;
    check_that(read_port(CheckOtherReader{}, port), "expected true, got false");
    check_equal(port, 443, "port");
}

void check_all()
{
    check_run("reads the port of a packet", test_port);
    check_run("rejects a packet that is too short", test_short);
    check_run("still works with another type of reader", test_other_reader);
}
