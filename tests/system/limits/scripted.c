/* A provider of the interface PROVIDES. It answers a call with the file METHOD.json beside the
 * config. If there is no such file, it holds the call until that is cancelled.
 */
#include <stdio.h>
#include <string.h>

#include "plugin.h"

static const cloche_host* host;

static void on_call(void* context, cloche_operation call, const char* interface, const char* method,
                    const cloche_message* request) {
  (void)context;
  (void)interface;
  (void)request;

  char path[64];
  snprintf(path, sizeof path, "%s.json", method);
  FILE* file = fopen(path, "re");
  if (file == NULL) {
    return;
  }

  char json[1024];
  const cloche_message reply = {.json = json, .json_size = fread(json, 1, sizeof json, file)};
  fclose(file);
  host->complete(call, CLOCHE_OK, &reply);
}

static void on_cancel(void* context, cloche_operation call) {
  (void)context;
  const char* json = "{\"code\": \"cancelled\", \"message\": \"given up\"}";
  const cloche_message reply = {.json = json, .json_size = strlen(json)};
  host->complete(call, CLOCHE_FAILED, &reply);
}

static void* create(const cloche_host* given) {
  host = given;
  return &host;
}

static void destroy(void* context) {
  (void)context;
}

const cloche_plugin cloche_plugin_entry = {
    .size = sizeof(cloche_plugin),
    .abi_version = CLOCHE_ABI_VERSION,
    .name = "scripted",
    .version = "1.0.0",
    .provides = (const char* const[]){PROVIDES, NULL},
    .needs = (const char* const[]){NULL},
    .create = create,
    .call = on_call,
    .cancel = on_cancel,
    .destroy = destroy,
};
