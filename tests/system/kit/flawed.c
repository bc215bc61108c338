/* A plugin that provides INTERFACE, and answers the method METHOD with STATUS and REPLY. It refuses
 * other methods. FLAW is a statement that comes before that answer. */
#define _GNU_SOURCE

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin.h"

#ifndef STATUS
#define STATUS CLOCHE_OK
#endif
#ifndef REPLY
#define REPLY "{}"
#endif
#ifndef FLAW
#define FLAW
#endif

static const cloche_host* host;

static void answer(cloche_operation call, cloche_status status, const char* json) {
  const cloche_message reply = {.json = json, .json_size = strlen(json)};
  host->complete(call, status, &reply);
}

static void on_call(void* instance, cloche_operation call, const char* interface,
                    const char* method, const cloche_message* request) {
  (void)instance;
  (void)interface;

  if (strcmp(method, METHOD) == 0) {
    FLAW;
    answer(call, STATUS, REPLY);
  } else if (strcmp(method, "start") == 0) {
    answer(call, CLOCHE_OK, "{}");
  } else {
    for (size_t index = 0; index < request->fd_count; ++index) {
      close(request->fds[index]);
    }
    answer(call, CLOCHE_FAILED, "{\"code\": \"unsupported\", \"message\": \"no method\"}");
  }
}

static void* create(const cloche_host* core) {
  host = core;
  return &host;
}

static void destroy(void* instance) {
  (void)instance;
}

const cloche_plugin cloche_plugin_entry = {
    .size = sizeof(cloche_plugin),
    .abi_version = CLOCHE_ABI_VERSION,
    .name = "flawed",
    .version = "1",
    .provides = (const char* const[]){INTERFACE, NULL},
    .config_schema = "{\"properties\": {\"level\": {\"type\": \"integer\"}}}",
    .create = create,
    .call = on_call,
    .destroy = destroy,
};
