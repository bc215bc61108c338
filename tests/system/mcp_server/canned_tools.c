/* A tools/1 plugin in plain C whose answers are files in the folder `canned`, beside the config:
 *
 *   tools           the reply to "list"
 *   NAME.progress   what a call writes to its descriptor, if it has one
 *   NAME.result     its reply, or else
 *   NAME.failure    its error; with neither, its result holds the request
 *
 * It prints to stdout at every call, which no plugin should.
 */
#define _GNU_SOURCE

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin.h"

enum { MAX_FILE_BYTES = 1 << 16, MAX_PATH_BYTES = 128 };

static const cloche_host* host;

/* NULL if there is no such file. The text lasts until the next call. */
static const char* read_canned(const char* name, const char* suffix) {
  static char text[MAX_FILE_BYTES];
  char path[MAX_PATH_BYTES];
  snprintf(path, sizeof path, "canned/%s%s", name, suffix);

  FILE* file = fopen(path, "re");
  if (file == NULL) {
    return NULL;
  }
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return text;
}

/* False if there is nothing to answer with. */
static bool answer(cloche_operation call, cloche_status status, const char* json) {
  if (json != NULL) {
    const cloche_message reply = {.json = json, .json_size = strlen(json)};
    host->complete(call, status, &reply);
  }
  return json != NULL;
}

static void report_progress(const char* tool, const cloche_message* request) {
  const char* lines = read_canned(tool, ".progress");
  for (size_t index = 0; index < request->fd_count; ++index) {
    if (lines != NULL && write(request->fds[index], lines, strlen(lines)) < 0) {
      abort();
    }
    close(request->fds[index]);
  }
}

static void echo(cloche_operation call, const char* request) {
  char* result = NULL;
  if (asprintf(&result, "{\"content\": [{\"type\": \"text\", \"text\": \"\"}], \"structured\": %s}",
               request) < 0) {
    abort();
  }
  answer(call, CLOCHE_OK, result);
  free(result);
}

/* The tool's name is the first "name", since the arguments come after it. */
static void call_tool(cloche_operation call, const cloche_message* request) {
  static const char key[] = "\"name\":\"";
  char* json = strndup(request->json, request->json_size);
  const char* member = json == NULL ? NULL : strstr(json, key);
  if (member == NULL) {
    abort();
  }

  const char* value = member + strlen(key);
  char* tool = strndup(value, strcspn(value, "\""));
  report_progress(tool, request);
  if (!answer(call, CLOCHE_OK, read_canned(tool, ".result")) &&
      !answer(call, CLOCHE_FAILED, read_canned(tool, ".failure"))) {
    echo(call, json);
  }
  free(tool);
  free(json);
}

static void on_call(void* instance, cloche_operation call, const char* interface,
                    const char* method, const cloche_message* request) {
  (void)instance;
  printf("the canned plugin got %s\n", method);
  fflush(stdout);
  host->log(CLOCHE_LOG_DEBUG, "canned", "a line for debugging");

  if (strcmp(interface, "plugin/1") == 0) {
    answer(call, CLOCHE_OK, "{}");
  } else if (strcmp(method, "list") == 0) {
    answer(call, CLOCHE_OK, read_canned("tools", ""));
  } else if (strcmp(method, "call") == 0) {
    call_tool(call, request);
  } else {
    answer(call, CLOCHE_FAILED, "{\"code\": \"unsupported\", \"message\": \"no method\"}");
  }
}

static void* create(const cloche_host* given) {
  host = given;
  return (void*)&host;
}

static void destroy(void* instance) {
  (void)instance;
}

const cloche_plugin cloche_plugin_entry = {
    .size = sizeof(cloche_plugin),
    .abi_version = CLOCHE_ABI_VERSION,
    .name = "canned",
    .version = "1.0.0",
    .provides = (const char* const[]){"tools/1", NULL},
    .needs = (const char* const[]){NULL},
    .create = create,
    .call = on_call,
    .destroy = destroy,
};
