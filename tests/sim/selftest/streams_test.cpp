// Lateness, the virtual clock and the watchdog.
#include <chrono>
#include <cmath>
#include <thread>

#include "harness.h"

namespace {

bool near(double value, double expected, double fraction) {
  return std::abs(value / expected - 1) < fraction;
}

}  // namespace

CASE(missing_synchronisation_gives_stale_data) {
  const Gpu gpu;
  const CUdeviceptr device = gpu.allocate(1);
  char *host = gpu.pinned(1);
  *host = 0;
  gpu.queue("fill", {1, 32}, 'x', device, 1);
  OK(cuMemcpyDtoHAsync(host, device, 1, gpu.stream));
  CHECK(cuStreamQuery(gpu.stream) == CUDA_ERROR_NOT_READY);
  CHECK(*host == 0);
  OK(gpu.wait());
  CHECK(*host == 'x');
}

CASE(pinned_sources_are_read_late_and_pageable_at_once) {
  const Gpu gpu;
  const CUdeviceptr device = gpu.allocate(3);
  char *pinned = gpu.pinned(1), pageable = *pinned = 'a';
  OK(cuMemcpyHtoDAsync(device, pinned, 1, gpu.stream));
  OK(cuMemcpyHtoDAsync(device + 1, &pageable, 1, gpu.stream));
  pageable = *pinned = 'b';
  CHECK(gpu.download<char>(device, 3) == std::vector<char>{'b', 'a', '\xff'});
}

CASE(only_events_order_streams) {
  const Gpu producer, consumer;
  const CUdeviceptr device = producer.allocate(1);
  producer.queue("fill", {1, 1}, 'x', device, 1);
  const CUevent filled = producer.record();
  producer.queue("fill", {1, 1}, 'y', device, 1);
  CHECK(consumer.download<char>(device, 1)[0] == '\xff');
  OK(cuStreamWaitEvent(consumer.stream, filled, 0));
  CHECK(consumer.download<char>(device, 1)[0] == 'x');
}

CASE(polling_makes_progress) {
  const Gpu gpu;
  for (int i = 0; i < 3; ++i) gpu.queue("fill", {1, 1}, 'x', CUdeviceptr{0}, 0);
  const CUevent done = gpu.record();
  for (int i = 0; i < 3; ++i) CHECK(cuEventQuery(done) == CUDA_ERROR_NOT_READY);
  OK(cuEventQuery(done));
}

CASE(errors_are_late_and_sticky) {
  const Gpu gpu, other;
  const CUfunction fill = gpu.function("fill");
  cusim_fail_launch(2, CUDA_ERROR_ECC_UNCORRECTABLE);
  OK(gpu.launch(fill, {1, 1}, 'x', CUdeviceptr{0}, 0));
  const CUevent first = gpu.record();
  OK(gpu.launch(fill, {1, 1}, 'x', CUdeviceptr{0}, 0));
  OK(cuEventSynchronize(first));
  CHECK(gpu.wait() == CUDA_ERROR_ECC_UNCORRECTABLE);
  CHECK(other.wait() == CUDA_ERROR_ECC_UNCORRECTABLE);
  CUdeviceptr pointer;
  CHECK(cuMemAlloc(&pointer, 1) == CUDA_ERROR_ECC_UNCORRECTABLE);
}

CASE(clock_is_calibrated_and_repeatable) {
  const Gpu gpu;
  const double seconds = gpu.time_work({132, 128}, 1000);
  CHECK(near(132 * 128 * 16e3 / seconds, 1e13, 0.2));
  CHECK(near(cusim_stat(0, "longest_launch"), seconds, 1e-6));
  CHECK(near(gpu.time_work({132, 128}, 1000), seconds, 1e-6));
  CHECK(near(gpu.time_work({1, 1}, 1000), seconds, 0.01));
  CHECK(near(gpu.time_work({264, 128}, 1000), 2 * seconds, 0.1));
  cusim_set_slowdown(0, 10);
  const double slowed = gpu.time_work({1, 1}, 1000);
  CHECK(near(slowed, 10 * seconds, 0.15));
  cusim_set_jitter(0.5, 1);
  const double jittered = gpu.time_work({1, 1}, 1000);
  CHECK(near(jittered, slowed, 0.5) && !near(jittered, slowed, 0.01));
}

CASE(float64_costs_the_cards_ratio) {
  const double geforce = Gpu("display+compute", 0).time_work({1, 1}, 10000);
  CHECK(geforce > 8 * Gpu("display+compute", 1).time_work({1, 1}, 10000));
}

CASE(watchdog_counts_queued_work) {
  const Gpu gpu("slow"), second("slow"), third("slow");
  constexpr long long rounds = 1'800'000;
  for (int i = 0; i < 3; ++i) CHECK(near(gpu.time_work({1, 1}, rounds), 0.8, 0.1));
  CHECK(cusim_stat(0, "peak_queued") < 1);
  const CUdeviceptr out = gpu.allocate(8);
  for (const Gpu &each : {gpu, second, third}) each.queue("work", {1, 1}, out, rounds);
  OK(third.wait());
  OK(second.wait());
  CHECK(gpu.wait() == CUDA_ERROR_LAUNCH_TIMEOUT);
  CHECK(cusim_stat(0, "watchdog_kills") == 1);
  CHECK(near(cusim_stat(0, "peak_queued"), 2, 0.01));
}

CASE(watchdog_spares_a_steady_pipeline) {
  const Gpu lanes[] = {Gpu("slow"), Gpu("slow")};
  const CUdeviceptr out = lanes[0].allocate(8);
  for (int i = 0; i < 6; ++i) {
    OK(lanes[i % 2].wait());
    lanes[i % 2].queue("work", {1, 1}, out, 1'800'000LL);
  }
  OK(cuCtxSynchronize());
  CHECK(near(cusim_stat(0, "peak_queued"), 2 * cusim_stat(0, "longest_launch"), 1e-9));
}

CASE(watchdog_stops_an_endless_loop) {
  const Gpu gpu("slow");
  gpu.queue("endless", {1, 1}, gpu.allocate(4));
  CHECK(gpu.wait() == CUDA_ERROR_LAUNCH_TIMEOUT);
}

CASE(a_running_kernel_stalls_no_other_call) {
  using namespace std::chrono_literals;
  const Gpu gpu, other;
  cusim_set_real_delay(2);
  gpu.queue("fill", {1, 1}, 'x', CUdeviceptr{0}, 0);
  std::thread waiter([&] {
    OK(cuCtxPushCurrent(gpu.context));
    OK(gpu.wait());
  });
  std::this_thread::sleep_for(100ms);
  CHECK(other.download<int>(other.upload<int>({7}), 1)[0] == 7);
  CHECK(cusim_stat(0, "busy_time") == 0);
  waiter.join();
  CHECK(cusim_stat(0, "busy_time") > 0);
}

CASE(many_threads_on_two_cards) {
  const Gpu cards[] = {Gpu("twins", 0), Gpu("twins", 1)};
  std::vector<std::thread> threads;
  for (int id = 0; id < 16; ++id) {
    threads.emplace_back([gpu = cards[id % 2], id]() mutable {
      OK(cuCtxPushCurrent(gpu.context));
      OK(cuStreamCreate(&gpu.stream, CU_STREAM_NON_BLOCKING));
      for (int round = 0; round < 20; ++round) {
        const CUdeviceptr in = gpu.upload(std::vector(1000, id)), total = gpu.upload<int>({round});
        gpu.queue("sum_int", {4, 256}, in, 1000LL, total);
        CHECK(gpu.download<int>(total, 1)[0] == 1000 * id + round);
        OK(cuMemFree(in));
        OK(cuMemFree(total));
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  CHECK(cusim_stat(-1, "launches") == 320 && cusim_stat(-1, "violations") == 0);
}
