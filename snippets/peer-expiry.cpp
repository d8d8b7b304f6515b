#include <ctime>
#include <map>
#include <string>

struct Peer {
    std::string address;
    std::time_t last_seen;
};

{{MODEL_FIX}}
