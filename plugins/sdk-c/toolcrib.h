// Write a toolcrib plugin in C.
//
// Each call runs in a fresh instance, so nothing in memory outlives it and nothing needs freeing.
// Files and the environment are reached through the C library. All text is UTF-8.

#ifndef TOOLCRIB_H
#define TOOLCRIB_H

#include <stdbool.h>
#include <stddef.h>

// JSON as a string literal, written without quotes or escapes.
#define TC_JSON(...) #__VA_ARGS__

// A value inside the arguments, or NULL for one that is absent.
typedef const struct tc_value *tc_value;

typedef struct {
    const char *name;
    const char *description;
    // A JSON Schema, which the host has checked the arguments against before `run` is called.
    const char *input_schema;
    void (*run)(tc_value arguments);
    // Optional: a JSON Schema for `tc_structured`.
    const char *output_schema;
    // Optional: "read", "write" or "gpu". The tool isn't listed until the operator grants that.
    const char *requires_grant;
    bool read_only;
} tc_tool;

// The plugin defines this, and ends it with {0}.
extern const tc_tool tc_tools[];
// The plugin may define this, as in TC_JSON({"read": true, "env": ["REGION"]}). It grants nothing.
extern const char *tc_needs;

// An object's member.
tc_value tc_get(tc_value object, const char *key);
// An array's items: for (tc_value item = tc_first(array); item; item = tc_next(item))
tc_value tc_first(tc_value array);
tc_value tc_next(tc_value item);

// Each gives `otherwise` if the value is absent or of another type. A string with a NUL in it, or
// an integer that doesn't fit, fails the call.
const char *tc_string(tc_value value, const char *otherwise);
double tc_number(tc_value value, double otherwise);
long long tc_integer(tc_value value, long long otherwise);
bool tc_bool(tc_value value, bool otherwise);

#define TC_PRINTF __attribute__((format(printf, 1, 2)))

// Adds text to the reply.
TC_PRINTF void tc_text(const char *format, ...);
// Adds an MCP content block, such as an image, written as JSON.
TC_PRINTF void tc_block(const char *format, ...);
// Sets the structured result, a JSON object.
TC_PRINTF void tc_structured(const char *format, ...);
// Fails the call with this message, whatever else is added. Return after it.
TC_PRINTF void tc_error(const char *format, ...);

// `text` as a JSON string, quotes included.
const char *tc_quote(const char *text);

// Tells the client how far the call has come. `total` may be 0, and `message` NULL.
void tc_progress(double done, double total, const char *message);

#endif
