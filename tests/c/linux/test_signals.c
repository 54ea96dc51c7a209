/* The host's signal handlers, however they were installed, harm no call, and no call harms them. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../check.h"
#include "../every_operation.h"
#include "children.h"

static atomic_int handled, sending;

/* Needs far more stack than a goroutine has, and more than Go keeps for handlers. */
static void greedy_handler(int number) {
    volatile char frame[100 << 10];
    for (size_t i = 0; i < sizeof frame; i += 16) frame[i] = (char)number;
    handled++;
}

static void *send_signals(void *number) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (sending) {
        kill(getpid(), *(int *)number);
        usleep(300);
    }
    return NULL;
}

static void test_a_plain_handler(int number, int side, uint64_t expected) {
    pthread_t sender;
    signal(number, greedy_handler);
    handled = 0;
    sending = 1;
    CHECK(!pthread_create(&sender, NULL, send_signals, &number));
    int wrong = 0;
    while (handled < 40) wrong += operate_all(side, NULL) != expected;
    sending = 0;
    CHECK(!pthread_join(sender, NULL) && wrong == 0);
    signal(number, SIG_IGN);
}

static atomic_int misplaced;

static void check_the_stack(int number) {
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    misplaced += (uintptr_t)&number - (uintptr_t)bottom >= size;
    handled++;
}

/* No call has seen this handler, so it lacks SA_ONSTACK. Each thread must hold the signal back, or have a stack for it. */
static void test_a_handler_installed_between_calls(int number) {
    CHECK(operate_all(160, NULL));
    usleep(300000); /* for the workers to fall asleep */
    handled = 0;
    signal(number, check_the_stack);
    DIR *const threads = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(threads));) {
        if (atoi(entry->d_name)) syscall(SYS_tgkill, getpid(), atoi(entry->d_name), number);
    }
    closedir(threads);
    usleep(100000);
    signal(number, SIG_IGN);
    CHECK(handled > 0 && misplaced == 0);
}

static int only_sigchld_is_blocked(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, SIGCHLD) && !sigismember(&mask, SIGINT) && !sigismember(&mask, SIGALRM);
}

static int cancel_under_another_mask(double fraction, void *context) {
    (void)fraction, (void)context;
    return !only_sigchld_is_blocked();
}

/* A thread's first call is the one in which Go's runtime would unblock some. */
static void *test_the_mask_stays(void *unused) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGCHLD);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    const cuferry_run_options run = {.size = sizeof run, .progress = cancel_under_another_mask};
    CHECK(operate(0, 12, &run) == CUFERRY_OK && only_sigchld_is_blocked());
    return unused;
}

static void die_of_an_alarm_during_an_endless_call(void) {
    cuferry_layout endless = floats(2, 300, (int64_t)1 << 40), square = floats(2, 300, 300);
    endless.order = CUFERRY_STRIDED;
    CHECK(operate(0, 12, NULL) == CUFERRY_OK);
    ualarm(100000, 0);
    CHECK(cuferry_distance_matrix(samples, &endless, results, &square, NULL, NULL) == CUFERRY_OK);
}

int main(void) {
    make_samples();
    CHECK(status_of_child(die_of_an_alarm_during_an_endless_call) == 128 + SIGALRM);

    const int sides[] = {12, 160}, numbers[] = {SIGALRM, SIGUSR1, SIGPROF, SIGCHLD, SIGRTMIN, SIGRTMIN + 1};
    for (int i = 0; i < 2; i++) {
        const uint64_t expected = operate_all(sides[i], NULL);
        CHECK(expected != 0);
        for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++) test_a_plain_handler(numbers[n], sides[i], expected);
    }

    test_a_handler_installed_between_calls(SIGCHLD);
    test_a_handler_installed_between_calls(SIGPROF);

    struct sigaction action;
    signal(SIGUSR2, greedy_handler);
    CHECK(operate_all(160, NULL) && !sigaction(SIGUSR2, NULL, &action) && !(action.sa_flags & SA_ONSTACK));

    pthread_t fresh;
    CHECK(!pthread_create(&fresh, NULL, test_the_mask_stays, NULL) && !pthread_join(fresh, NULL));
    return conclude();
}
