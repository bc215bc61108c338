/* The Cloche plugin ABI, which is installed as <cloche/abi/plugin.h>.
 *
 * A plugin is a shared object that exports one symbol, `cloche_plugin_entry`. Everything that it
 * offers or uses is a call: an interface ("backend/1"), a method, a JSON message and, optionally,
 * descriptors. The interfaces are described in api/interfaces/. The core starts and stops a plugin
 * through one of them, "plugin/1".
 *
 * - Threads. A node has one event loop. Every function and callback below runs on it, and must not
 *   block, unless its comment says otherwise. A plugin that keeps to the loop needs no locks.
 * - Memory. Pointers are borrowed until the function that got them returns.
 * - Growth. Structs begin with their size and only gain fields at the end.
 * - Errors. Nothing unwinds across this boundary.
 */
#ifndef CLOCHE_API_PLUGIN_H_
#define CLOCHE_API_PLUGIN_H_

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLOCHE_ABI_VERSION 1

/* Names a call or a wait. Never zero, and never reused. */
typedef uint64_t cloche_operation;

typedef enum cloche_status {
  CLOCHE_OK = 0,
  /* A failed call's message is {"code": "not_found", "message": "..."}. */
  CLOCHE_FAILED = 1
} cloche_status;

typedef enum cloche_readiness { CLOCHE_READABLE = 0, CLOCHE_WRITABLE = 1 } cloche_readiness;

typedef enum cloche_log_level {
  CLOCHE_LOG_DEBUG = 0,
  CLOCHE_LOG_INFO = 1,
  CLOCHE_LOG_NOTICE = 2, /* Progress that a person at a terminal is waiting on. */
  CLOCHE_LOG_WARNING = 3,
  CLOCHE_LOG_ERROR = 4
} cloche_log_level;

/* A JSON object in UTF-8, not terminated. The receiver owns the descriptors and closes them. */
typedef struct cloche_message {
  const char* json;
  size_t json_size;
  const int* fds;
  size_t fd_count;
} cloche_message;

typedef void (*cloche_reply_fn)(void* context, cloche_status status, const cloche_message* reply);

/* Ends a wait. The status is CLOCHE_FAILED if the wait was cancelled. */
typedef void (*cloche_wake_fn)(void* context, cloche_status status);

typedef void (*cloche_work_fn)(void* context);

/* What the core does for plugins. It lives as long as the process. */
typedef struct cloche_host {
  size_t size;

  /* Calls the instance named `target`, or with "" the first that provides the interface.
   * `on_reply` runs exactly once: before `call` returns, if the answer needs no I/O. */
  cloche_operation (*call)(const char* target, const char* interface, const char* method,
                           const cloche_message* request, cloche_reply_fn on_reply, void* context);

  /* Answers a call that this plugin received. Once per call, from any thread. */
  void (*complete)(cloche_operation call, cloche_status status, const cloche_message* reply);

  /* Asks a call or wait to end early. Its callback still runs, but never inside `cancel`.
   * Does nothing if the operation has ended. */
  void (*cancel)(cloche_operation operation);

  /* Wakes once, never before returning. Keep `fd` open until then. */
  cloche_operation (*wait_fd)(int fd, cloche_readiness readiness, cloche_wake_fn on_wake,
                              void* context);
  cloche_operation (*wait_time)(uint64_t nanoseconds, cloche_wake_fn on_wake, void* context);

  /* Runs `work` on the loop, later. From any thread. */
  void (*post)(cloche_work_fn work, void* context);

  /* Runs `work` on a worker thread, where it may block, and then `on_done` on the loop. */
  void (*run_blocking)(cloche_work_fn work, cloche_work_fn on_done, void* context);

  /* From any thread. Plugins write to no standard stream and handle no signal. */
  void (*log)(cloche_log_level level, const char* source, const char* text);

  /* The same for a line about one request, with a JSON object whose members a log in JSON adds to
   * its own. A log in text counts such a line as CLOCHE_LOG_DEBUG. */
  void (*log_fields)(cloche_log_level level, const char* source, const char* text,
                     const char* fields);
} cloche_host;

/* What a plugin is. The library is never unloaded. */
typedef struct cloche_plugin {
  size_t size;
  uint32_t abi_version;

  const char* name;
  const char* version;
  const char* const* provides; /* Interfaces, ended by NULL. "plugin/1" is implied. */
  const char* const* needs;    /* Interfaces whose providers start first, ended by NULL. */
  const char* config_schema;   /* A JSON Schema, or NULL if the plugin has no settings. */

  /* Makes an instance, which then receives "plugin/1" "start". A library may have several. */
  void* (*create)(const cloche_host* host);

  /* Delivers a call, to be answered through `complete`: now or later. Answer a method that you do
   * not know with the code "unsupported". */
  void (*call)(void* instance, cloche_operation call, const char* interface, const char* method,
               const cloche_message* request);

  /* Says that the caller has given up. The call must still be completed. May be NULL. */
  void (*cancel)(void* instance, cloche_operation call);

  /* Frees an instance, once it has answered "stop" or failed "start". Never inside `complete`. */
  void (*destroy)(void* instance);
} cloche_plugin;

__attribute__((visibility("default"))) extern const cloche_plugin cloche_plugin_entry;

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif /* CLOCHE_API_PLUGIN_H_ */
