/* A secret provider in plain C, with nothing of Cloche's but the ABI's header. A key names a file
 * in $CREDENTIALS_DIRECTORY, where systemd puts what a unit's LoadCredential= lists. */
#include <cloche/abi/plugin.h>
#include <ctype.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kMaxKey = 255, kMaxValue = 4096 };

struct Instance {
  int folder;
};

struct Lookup {
  cloche_operation call;
  int folder;
  char key[kMaxKey + 1];
};

static const cloche_host* host;

static void answer(cloche_operation call, cloche_status status, const char* json) {
  const cloche_message reply = {.json = json, .json_size = strlen(json)};
  host->complete(call, status, &reply);
}

#define FAIL(call, code, message) \
  answer(call, CLOCHE_FAILED, "{\"code\": \"" code "\", \"message\": \"" message "\"}")

/* Finds the text of the member "key", if it is a plain file name. A request may have further
 * members, with anything in them. A larger plugin would use a JSON library. */
static bool read_key(const cloche_message* request, char* key) {
  const char* const end = request->json + request->json_size;
  int depth = 0;
  char last_mark = '\0';
  bool follows_key = false;

  for (const char* next = request->json; next < end; ++next) {
    if (*next != '"') {
      depth += (*next == '{' || *next == '[') - (*next == '}' || *next == ']');
      if (!isspace((unsigned char)*next)) {
        last_mark = *next;
      }
      continue;
    }

    const char* const text = ++next;
    while (next < end && *next != '"') {
      next += *next == '\\' ? 2 : 1;
    }
    const int size = (int)(next - text);
    if (depth == 1 && last_mark == ':' && follows_key) {
      return snprintf(key, kMaxKey + 1, "%.*s", size, text) <= kMaxKey && !strpbrk(key, "/\\");
    }
    follows_key = size == 3 && memcmp(text, "key", 3) == 0;
  }
  return false;
}

/* On a worker thread, since reading a file may block. */
static void look_up(void* context) {
  const struct Lookup* lookup = context;
  char value[kMaxValue + 1];
  const int file = openat(lookup->folder, lookup->key, O_RDONLY | O_CLOEXEC);
  ssize_t size = file < 0 ? 0 : read(file, value, sizeof value);
  if (file >= 0) {
    close(file);
  }

  if (size > kMaxValue) {
    FAIL(lookup->call, "too_large", "the credential is too long for a header");
    return;
  }
  while (size > 0 && isspace((unsigned char)value[size - 1])) {
    --size;
  }
  if (size <= 0) {
    FAIL(lookup->call, "not_found", "the credential is missing or empty");
    return;
  }

  char json[sizeof "{\"value\": \"\"}" + kMaxValue * sizeof "\\u0000"];
  char* next = stpcpy(json, "{\"value\": \"");
  for (ssize_t index = 0; index < size; ++index) {
    const unsigned char byte = value[index];
    next += sprintf(next, byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
  }
  stpcpy(next, "\"}");
  answer(lookup->call, CLOCHE_OK, json);
}

static void get(const struct Instance* self, cloche_operation call, const cloche_message* request) {
  struct Lookup* lookup = malloc(sizeof *lookup);
  if (!lookup) {
    FAIL(call, "internal", "out of memory");
  } else if (!read_key(request, lookup->key)) {
    FAIL(call, "invalid_argument", "a key is the name of a credential");
    free(lookup);
  } else {
    lookup->call = call;
    lookup->folder = self->folder;
    host->run_blocking(look_up, free, lookup);
  }
}

static void start(struct Instance* self, cloche_operation call) {
  const char* folder = getenv("CREDENTIALS_DIRECTORY");
  self->folder = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (self->folder < 0) {
    /* This code has the node skip the plugin. Any other would keep the node from starting. */
    FAIL(call, "unsupported", "CREDENTIALS_DIRECTORY does not name a folder");
  } else {
    answer(call, CLOCHE_OK, "{}");
  }
}

static void on_call(void* instance, cloche_operation call, const char* interface,
                    const char* method, const cloche_message* request) {
  for (size_t index = 0; index < request->fd_count; ++index) {
    close(request->fds[index]);
  }

  if (strcmp(interface, "plugin/1") == 0 && strcmp(method, "start") == 0) {
    start(instance, call);
  } else if (strcmp(interface, "secrets/1") == 0 && strcmp(method, "get") == 0) {
    get(instance, call, request);
  } else {
    FAIL(call, "unsupported", "no such method");
  }
}

static void* create(const cloche_host* core) {
  host = core;
  return calloc(1, sizeof(struct Instance));
}

/* The folder stays open, since a lookup may still be under way. */
static void destroy(void* instance) {
  free(instance);
}

const cloche_plugin cloche_plugin_entry = {
    .size = sizeof(cloche_plugin),
    .abi_version = CLOCHE_ABI_VERSION,
    .name = "credentials",
    .version = "0.1.0",
    .provides = (const char* const[]){"secrets/1", NULL},
    .create = create,
    .call = on_call,
    .destroy = destroy,
};
