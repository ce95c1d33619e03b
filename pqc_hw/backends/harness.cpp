// The gateware under Verilator, behind a C interface. Each function mirrors one in pysim.py.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "Vtop.h"
#include "Vtop__Syms.h"
#include "verilated.h"

namespace {

constexpr size_t PROBE_WORDS = sizeof(Vtop::probes) / 4;
using Probes = std::array<uint32_t, PROBE_WORDS>;

uint64_t load(const uint8_t *bytes, size_t size) {
  uint64_t word = 0;
  while (size--) word = word << 8 | bytes[size];
  return word;
}

void store(uint8_t *bytes, uint64_t word, size_t size) {
  for (size_t n = 0; n < size; n++) bytes[n] = static_cast<uint8_t>(word >> 8 * n);
}

// By default a context starts idle threads, which a forked process would wait for in vain.
struct Context : VerilatedContext {
  Context() { threads(1); }
};

struct Core {
  Context context;
  Vtop top{&context};
  Probes mask{}, before{};
  std::vector<uint8_t> samples, noise;
  size_t next_noise = 0;

  void watch() {
    Probes now;
    for (size_t n = 0; n < PROBE_WORDS; n++) now[n] = top.probes[n] & mask[n];
    if (now == before) return;
    before = now;
    size_t start = samples.size();
    samples.resize(start + sizeof now);
    for (size_t n = 0; n < PROBE_WORDS; n++) store(&samples[start + 4 * n], top.probes[n], 4);
  }

  // The outputs follow the inputs only after a `settle`; a `tick` includes one.
  void settle() { top.eval(); }
  void tick() {
    if (top.noise_valid) top.noise_sample = noise[next_noise++ % noise.size()];
    top.clk = 0;
    top.eval();
    top.clk = 1;
    top.eval();
    if (top.recording) watch();
  }
  void tick_until_window_ready() {
    for (settle(); !top.window_ready;) tick();
    tick();
  }
};

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Core *core_open() {
  Core *core = new Core;
  core->settle();
  return core;
}

EXPORT void core_close(Core *core) {
  // A context's destructor clears Verilator's per-thread pointer, whichever context it names.
  Verilated::threadContextp(&core->context);
  delete core;
}

EXPORT size_t core_read(Core *core, size_t index) {
  core->top.index = index;
  core->settle();
  size_t value = core->top.read_data;
  core->tick();
  return value;
}

EXPORT void core_write(Core *core, size_t index, size_t value) {
  core->top.index = index;
  core->top.write_data = value;
  core->top.write = 1;
  core->tick();
  core->top.write = 0;
}

EXPORT void core_read_window(Core *core, size_t address, uint8_t *data, size_t size) {
  for (size_t offset = 0; offset < size; offset += 8) {
    core->top.window_address = (address + offset) / 8;
    core->top.window_read = 1;
    core->tick_until_window_ready();
    core->top.window_read = 0;
    while (!core->top.window_valid) core->tick();
    store(data + offset, core->top.window_read_data, 8);
  }
}

EXPORT void core_write_window(Core *core, size_t address, const uint8_t *data, size_t size) {
  core->top.window_write = 1;
  for (size_t offset = 0; offset < size; offset += 8) {
    core->top.window_address = (address + offset) / 8;
    core->top.window_write_data = load(data + offset, 8);
    core->tick_until_window_ready();
  }
  core->top.window_write = 0;
}

// Returns 0 if a piece has waited for `limit` cycles.
EXPORT size_t core_send(Core *core, const uint8_t *data, size_t size, size_t last, size_t limit) {
  Vtop &top = core->top;
  size_t left = limit;
  top.input_valid = 1;
  for (size_t offset = 0; offset < std::max<size_t>(size, 1); offset += 8) {
    top.input_size = std::min<size_t>(size - offset, 8);
    top.input_data = load(data + offset, top.input_size);
    top.input_last = last && offset + 8 >= size;
    core->settle();
    for (left = limit; left && top.input_wanted && !top.input_ready; left--) core->tick();
    if (!left || !top.input_wanted) break;
    core->tick();
  }
  top.input_valid = 0;
  return left;
}

// `data` has room for 8 bytes more than `limit`.
EXPORT size_t core_receive(Core *core, uint8_t *data, size_t limit) {
  Vtop &top = core->top;
  size_t size = 0;
  top.output_ready = 1;
  while (size < limit && top.output_valid) {
    store(data + size, top.output_data, top.output_size);
    size += top.output_size;
    core->tick();
  }
  top.output_ready = 0;
  return size;
}

EXPORT void core_wait(Core *core, size_t cycles) {
  while (cycles-- && !core->top.attention) core->tick();
}

EXPORT void core_set_noise(Core *core, const uint8_t *samples, size_t count) {
  core->noise.assign(samples, samples + count);
  core->next_noise = 0;
  core->top.noise_valid = count > 0;
}

// Every register and memory of the simulation, as plain bytes for tests to compare and restore.
EXPORT size_t core_state(Core *core, void **state) {
#if __has_include("Vtop_scratch.h")  // a levelised design, which is otherwise all in its root
  *state = core->top.rootp;
  return sizeof *core->top.rootp;
#else
  *state = core->top.rootp->vlSymsp;
  return sizeof(Vtop__Syms);
#endif
}

EXPORT size_t probes_size() { return sizeof(Probes); }

EXPORT void core_record(Core *core, const uint8_t *mask) {
  for (size_t n = 0; n < PROBE_WORDS; n++) core->mask[n] = load(mask + 4 * n, 4);
  core->before = {};
  core->top.recording = core->mask != Probes{};
  core->samples = std::vector<uint8_t>();
}

// The bytes at `*samples` last until the core next runs or records.
EXPORT size_t core_recorded(Core *core, const uint8_t **samples) {
  *samples = core->samples.data();
  return core->samples.size();
}
