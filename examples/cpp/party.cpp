// ninegrid from C++: a rider leaves a party mate behind for a dungeon, and then leaves the party.
// docs/c-api.md says how to build it.

#include <ninegrid.h>

#include <initializer_list>
#include <iostream>
#include <memory>
#include <span>
#include <stdexcept>

namespace {

constexpr uint64_t HEALER = 1, RIDER = 2, HORSE = 3, PARTY = 77;
constexpr uint32_t DUNGEON = 7;

constexpr char WORLD[] = R"(
world = { min_x = 0, max_x = 1000, cells_x = 10, min_y = 0, max_y = 1000, cells_y = 10 }
view = { report_jumps = true }
)";

// Calls a function whose last parameter is the error, and throws if it fails.
void call(auto function, auto... arguments) {
    NinegridError error;
    if (function(arguments..., &error) != NINEGRID_OK) throw std::runtime_error(error.message);
}

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

// Calls a function that creates something, and ties that to the function that frees it.
template <class T> Owned<T> create(void (*free)(T *), auto function, auto... arguments) {
    T *out;
    call(function, arguments..., &out);
    return {out, free};
}

class World {
  public:
    explicit World(const NinegridConfig *config)
        : engine(create(ninegrid_engine_free, ninegrid_start_inline, config)),
          batch(create(ninegrid_batch_free, ninegrid_batch_new)) {}

    Owned<NinegridTick> tick(std::initializer_list<NinegridCommand> commands) {
        call(ninegrid_batch_push, batch.get(), commands.begin(), commands.size(), sizeof(NinegridCommand));
        return create(ninegrid_tick_free, ninegrid_tick, engine.get(), batch.get());
    }

    Owned<NinegridWhy> why(uint64_t watcher, uint64_t target) const {
        return create(ninegrid_why_free, ninegrid_why, engine.get(), watcher, target);
    }

  private:
    Owned<NinegridEngine> engine;
    Owned<NinegridBatch> batch;
};

void send(const Owned<NinegridTick> &tick) {
    for (const auto &rejected : std::span(tick->rejected, tick->rejected_count))
        std::cout << "rejected: " << rejected.message << '\n';
    for (const NinegridChange &change : std::span(tick->changes, tick->change_count)) {
        auto tell = [&]() -> auto & { return std::cout << "tick " << tick->number << ": " << change.watcher; };
        for (uint64_t id : std::span(change.left, change.left_count)) tell() << " loses " << id << '\n';
        for (uint64_t id : std::span(change.entered, change.entered_count)) tell() << " sees " << id << '\n';
        for (size_t j = 0; j < change.extras->jumped_count; j++)
            tell() << " finds " << change.extras->jumped[j] << " in space " << change.extras->jumped_spaces[j] << '\n';
    }
}

constexpr NinegridPlace at(float x, float y) { return {.kind = NINEGRID_PLACE_POSITION, .x = x, .y = y}; }

void play() {
    World world(create(ninegrid_config_free, ninegrid_config_parse, WORLD).get());
    const NinegridProperties blind = {.has = NINEGRID_HAS_VIEW, .view = {.kind = NINEGRID_VIEW_NONE}};
    const uint32_t mate = NINEGRID_ROLE_SEES | NINEGRID_ROLE_SEEN;

    // A parent enters before its children, and leaves after them.
    send(world.tick({
        {.id = HEALER, .op = NINEGRID_OP_ADD, .place = at(50, 50)},
        {.id = RIDER, .op = NINEGRID_OP_ADD, .place = at(60, 50), .properties = blind},
        {.id = HORSE, .op = NINEGRID_OP_ADD, .place = at(60, 50), .properties = blind},
        {.id = RIDER, .target = HORSE, .op = NINEGRID_OP_ATTACH, .flags = NINEGRID_COMMAND_CARRIED},
        {.id = HEALER, .target = PARTY, .op = NINEGRID_OP_JOIN, .flags = mate},
        {.id = RIDER, .target = PARTY, .op = NINEGRID_OP_JOIN, .flags = mate},
    }));

    // The rider goes where the horse goes.
    const NinegridProperties inside = {.has = NINEGRID_HAS_SPACE, .space = DUNGEON};
    send(world.tick({{.id = HORSE, .op = NINEGRID_OP_SET, .properties = inside}}));
    send(world.tick({{.id = RIDER, .target = PARTY, .op = NINEGRID_OP_PART}}));
    std::cout << "the horse is unseen because of: " << world.why(HEALER, HORSE)->because << '\n';
}

}  // namespace

int main() try {
    play();
} catch (const std::exception &error) {
    std::cerr << "ninegrid: " << error.what() << '\n';
    return 1;
}
