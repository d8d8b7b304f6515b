#include <cstddef>
#include <cstdint>

struct PacketReader {
    std::size_t size() const;

    template <typename T>
    T get(std::size_t offset) const;
};

{{MODEL_FIX}}

bool has_port(const PacketReader &reader)
{
    std::uint16_t port = 0;
    return read_port(reader, port);
}
