/* A plugin in plain C that appends each lifecycle event to the file `events` beside the config.
 *
 * It prints to stdout and answers its start from another thread. Macros vary it:
 *   NAME, ABI         what its descriptor says
 *   PROVIDES, NEEDS   one interface each
 *   START_FAILS       the error code with which its start fails
 *   UNDEFINED_SYMBOL  makes it call a function that no library has
 */
#define _GNU_SOURCE

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

#ifndef NAME
#define NAME "sample"
#endif
#ifndef ABI
#define ABI CLOCHE_ABI_VERSION
#endif
#ifndef PROVIDES
#define PROVIDES "events/1"
#endif
#ifndef NEEDS
#define NEEDS NULL
#endif

typedef struct instance {
  const cloche_host* host;
  char* setup; /* The request of "start". */
  cloche_operation start;
  pthread_t starter;
} instance;

static void answer(const instance* self, cloche_operation call, cloche_status status,
                   const char* json) {
  const cloche_message reply = {.json = json, .json_size = strlen(json)};
  self->host->complete(call, status, &reply);
}

static void* finish_start(void* context) {
  const instance* self = context;
#ifdef START_FAILS
  answer(self, self->start, CLOCHE_FAILED,
         "{\"code\": \"" START_FAILS "\", \"message\": \"the sample has no lamp\"}");
#else
  self->host->log(CLOCHE_LOG_INFO, NAME, "started on a thread of its own");
  answer(self, self->start, CLOCHE_OK, "{}");
#endif
  return NULL;
}

static void start(instance* self, cloche_operation call, const cloche_message* request) {
  puts("the sample prints");
  fflush(stdout);

  self->setup = strndup(request->json, request->json_size);
  self->start = call;
  if (self->setup == NULL || pthread_create(&self->starter, NULL, finish_start, self) != 0) {
    abort();
  }
}

/* Nodes under test run in the folder of their config. */
static void write_down(const instance* self, const cloche_message* event) {
  FILE* file = fopen("events", "ae");
  if (file == NULL) {
    abort();
  }

  fprintf(file, "{\"setup\": %s, \"event\": %.*s}\n", self->setup, (int)event->json_size,
          event->json);
  fclose(file);
}

static void on_call(void* context, cloche_operation call, const char* interface, const char* method,
                    const cloche_message* request) {
  instance* self = context;
  if (strcmp(interface, "plugin/1") == 0 && strcmp(method, "start") == 0) {
    start(self, call, request);
  } else if (strcmp(interface, "events/1") == 0 && strcmp(method, "notify") == 0) {
    write_down(self, request);
    answer(self, call, CLOCHE_OK, "{}");
  } else {
    answer(self, call, CLOCHE_FAILED, "{\"code\": \"unsupported\", \"message\": \"no method\"}");
  }
}

static void* create(const cloche_host* host) {
#ifdef UNDEFINED_SYMBOL
  void UNDEFINED_SYMBOL(void);
  UNDEFINED_SYMBOL();
#endif
  instance* self = calloc(1, sizeof *self);
  if (self != NULL) {
    self->host = host;
  }
  return self;
}

static void destroy(void* context) {
  instance* self = context;
  pthread_join(self->starter, NULL);
  free(self->setup);
  free(self);
}

const cloche_plugin cloche_plugin_entry = {
    .size = sizeof(cloche_plugin),
    .abi_version = ABI,
    .name = NAME,
    .version = "1.2.3",
    .provides = (const char* const[]){PROVIDES, NULL},
    .needs = (const char* const[]){NEEDS, NULL},
    .config_schema = "{\"properties\": {\"greeting\": {\"type\": \"string\"}}}",
    .create = create,
    .call = on_call,
    .destroy = destroy,
};
