/* Runs pan on a stack of its own: it recurses once for each step of a trail, whatever `ulimit -s` allows. */
#undef main
#include <pthread.h>
#include <stdlib.h>

int pan_main(int count, char *arguments[]);

static int pan_count;
static char **pan_arguments;

static void *run_pan(void *unused) {
    exit(pan_main(pan_count, pan_arguments));
}

int main(int count, char *arguments[]) {
    pan_count = count;
    pan_arguments = arguments;
    for (size_t size = (size_t)1 << 30; size >= (size_t)1 << 24; size /= 4) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, size);
        if (pthread_create(&thread, &attributes, run_pan, NULL) == 0) {
            pthread_join(thread, NULL);
        }
    }
    return pan_main(count, arguments);
}
