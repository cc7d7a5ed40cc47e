// The `tools-plugin` world of plugin.wit, laid out as the component model's canonical ABI has it.

#define _GNU_SOURCE
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "toolcrib.h"

#define EXPORT(name) __attribute__((export_name(name)))

typedef struct {
    const char *bytes;
    size_t length;
} string;

// `content`, `stop` and `option<json>` all have this layout: the case, then its text.
typedef struct {
    uint8_t kind;
    string text;
} tagged;

enum { TEXT = 0, BLOCK = 1, SOME = 1, ERROR = 0 };

typedef struct {
    bool failed;
    union {
        struct {
            tagged *content;
            size_t count;
            tagged structured;
        } reply;
        tagged stop;
    };
} result;

static result reply, failure;

__attribute__((weak)) const char *tc_needs = "{}";

// Sets `text` to the formatted arguments of the function that it stands in.
#define FORMAT(text, format)                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *bytes;                                                                                   \
    int length = vasprintf(&bytes, format, arguments);                                             \
    va_end(arguments);                                                                             \
    if (length < 0) abort();                                                                       \
    string text = {bytes, length}

static void add(uint8_t kind, string text) {
    static size_t capacity;
    if (reply.reply.count == capacity) {
        capacity = 2 * capacity + 4;
        reply.reply.content = realloc(reply.reply.content, capacity * sizeof(tagged));
    }
    reply.reply.content[reply.reply.count++] = (tagged){kind, text};
}

void tc_text(const char *format, ...) {
    FORMAT(text, format);
    add(TEXT, text);
}

void tc_block(const char *format, ...) {
    FORMAT(text, format);
    add(BLOCK, text);
}

void tc_structured(const char *format, ...) {
    FORMAT(text, format);
    reply.reply.structured = (tagged){SOME, text};
}

void tc_error(const char *format, ...) {
    FORMAT(text, format);
    if (!failure.failed) failure = (result){.failed = true, .stop = {ERROR, text}};
}

__attribute__((import_module("toolcrib:plugin/progress@0.1.0"), import_name("report"))) void
report(double done, int has_total, double total, int has_message, const char *bytes, size_t length);

void tc_progress(double done, double total, const char *message) {
    report(done, total > 0, total, message != NULL, message, message ? strlen(message) : 0);
}

__attribute__((import_module("wasi:cli/environment@0.2.0"), import_name("initial-cwd"))) void
initial_cwd(tagged *folder);

// libc starts in `/`, from where the host can't tell `tmp/x` from `/tmp/x`.
static void enter_first_folder(void) {
    tagged folder;
    initial_cwd(&folder);
    if (folder.kind == SOME) chdir(strndup(folder.text.bytes, folder.text.length));
}

// The host gets memory for the request from this. With the extra byte, 0 gets an address too.
EXPORT("cabi_realloc") void *cabi_realloc(void *old, size_t old_size, size_t align, size_t size) {
    (void)old_size, (void)align;
    return realloc(old, size + 1);
}

EXPORT("toolcrib:plugin/tools@0.1.0#list-tools") string *toolcrib_list_tools(void) {
    static string list;
    FILE *out = open_memstream((char **)&list.bytes, &list.length);
    fprintf(out, "{\"needs\":%s,\"tools\":[", tc_needs);
    for (const tc_tool *tool = tc_tools; tool->name; tool++) {
        fprintf(out, "%s{\"name\":%s", tool == tc_tools ? "" : ",", tc_quote(tool->name));
        if (tool->description) fprintf(out, ",\"description\":%s", tc_quote(tool->description));
        if (tool->output_schema) fprintf(out, ",\"outputSchema\":%s", tool->output_schema);
        if (tool->requires_grant) fprintf(out, ",\"requires\":[%s]", tc_quote(tool->requires_grant));
        if (tool->read_only) fputs(",\"annotations\":{\"readOnlyHint\":true}", out);
        const char *no_arguments = TC_JSON({"type": "object", "properties": {}});
        fprintf(out, ",\"inputSchema\":%s}", tool->input_schema ? tool->input_schema : no_arguments);
    }
    fputs("]}", out);
    fclose(out);
    return &list;
}

EXPORT("toolcrib:plugin/tools@0.1.0#call-tool")
result *toolcrib_call_tool(const char *name, size_t name_length, const char *arguments,
                           size_t arguments_length, const char *context, size_t context_length) {
    (void)context, (void)context_length;
    enter_first_folder();
    name = strndup(name, name_length);
    const tc_tool *tool = tc_tools;
    while (tool->name && strcmp(tool->name, name) != 0) tool++;
    if (tool->name)
        tool->run((tc_value)strndup(arguments, arguments_length));
    else
        tc_error("This plugin has nothing named %s.", name);
    // The instance is dropped without an `exit`, which would have done this.
    fflush(NULL);
    return failure.failed ? &failure : &reply;
}
