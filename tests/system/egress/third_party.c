/* A policy or a provider of secrets in plain C, whose answers a test scripts.
 *
 * It appends each request to the file NAME.asked beside the config.
 * A policy acts on the first of these words that is in the question's path, or else in its host,
 * and a provider on the one in its key:
 *   grant, veto, inspect   allow, deny, or ask to see each request
 *   crash, babble          fail, or answer with nonsense
 *   stall, freeze          answer only when cancelled, or not even then
 * The macros NAME and PROVIDES fill its descriptor. With SKIPPED, it says that it cannot work here.
 */
#define _GNU_SOURCE

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

enum { kMaxHeld = 64 };

typedef struct instance {
  const cloche_host* host;
  cloche_operation frozen[kMaxHeld];
  size_t frozen_count;
} instance;

static const struct {
  const char* word;
  cloche_status status;
  const char* reply; /* NULL holds the call. */
} kScript[] = {
    {"grant", CLOCHE_OK, "{\"verdict\": \"allow\", \"reason\": \"why not\", \"value\": \"gift\"}"},
    {"veto", CLOCHE_OK, "{\"verdict\": \"deny\", \"reason\": \"after hours\\r\\nForged: yes\"}"},
    {"inspect", CLOCHE_OK, "{\"verdict\": \"abstain\", \"inspect\": true}"},
    {"crash", CLOCHE_FAILED, "{\"code\": \"internal\", \"message\": \"the fuse blew\"}"},
    {"babble", CLOCHE_OK, "{\"verdict\": \"perhaps\", \"value\": 7}"},
    {"stall", CLOCHE_OK, NULL},
    {"freeze", CLOCHE_OK, NULL},
};

static void answer(const instance* self, cloche_operation call, cloche_status status,
                   const char* json) {
  const cloche_message reply = {.json = json, .json_size = strlen(json)};
  self->host->complete(call, status, &reply);
}

/* Nodes under test run in the folder of their config. */
static void write_down(const char* request) {
  FILE* file = fopen(NAME ".asked", "ae");
  if (file == NULL) {
    abort();
  }
  fprintf(file, "%s\n", request);
  fclose(file);
}

/* The last of its kind, since the sandbox's rules come first and have hosts too. */
static const char* last_key(const char* request, const char* key) {
  const char* last = NULL;
  for (const char* next = request; (next = strstr(next, key)) != NULL; ++next) {
    last = next;
  }
  return last;
}

static void follow_script(instance* self, cloche_operation call, const char* request) {
  const char* cue = last_key(request, "\"path\":");
  cue = cue != NULL ? cue : last_key(request, "\"host\":");
  cue = cue != NULL ? cue : request;

  for (size_t index = 0; index < sizeof kScript / sizeof *kScript; ++index) {
    if (strstr(cue, kScript[index].word) == NULL) {
      continue;
    }
    if (kScript[index].reply != NULL) {
      answer(self, call, kScript[index].status, kScript[index].reply);
    } else if (strcmp(kScript[index].word, "freeze") == 0 && self->frozen_count < kMaxHeld) {
      self->frozen[self->frozen_count++] = call;
    }
    return;
  }
  answer(self, call, CLOCHE_OK, "{\"verdict\": \"abstain\"}");
}

static void on_call(void* context, cloche_operation call, const char* interface, const char* method,
                    const cloche_message* request) {
  instance* self = context;
  if (strcmp(interface, PROVIDES) == 0) {
    char* text = strndup(request->json, request->json_size);
    if (text == NULL) {
      abort();
    }
    write_down(text);
    follow_script(self, call, text);
    free(text);
    return;
  }

#ifdef SKIPPED
  (void)method;
#else
  if (strcmp(method, "start") == 0) {
    answer(self, call, CLOCHE_OK, "{}");
    return;
  }
#endif
  answer(self, call, CLOCHE_FAILED, "{\"code\": \"unsupported\", \"message\": \"not here\"}");
}

static void on_cancel(void* context, cloche_operation call) {
  const instance* self = context;
  for (size_t index = 0; index < self->frozen_count; ++index) {
    if (self->frozen[index] == call) {
      return;
    }
  }
  answer(self, call, CLOCHE_FAILED, "{\"code\": \"cancelled\", \"message\": \"given up\"}");
}

static void* create(const cloche_host* host) {
  instance* self = calloc(1, sizeof *self);
  if (self != NULL) {
    self->host = host;
  }
  return self;
}

const cloche_plugin cloche_plugin_entry = {
    .size = sizeof(cloche_plugin),
    .abi_version = CLOCHE_ABI_VERSION,
    .name = NAME,
    .version = "1.0.0",
    .provides = (const char* const[]){PROVIDES, NULL},
    .needs = (const char* const[]){NULL},
    .create = create,
    .call = on_call,
    .cancel = on_cancel,
    .destroy = free,
};
