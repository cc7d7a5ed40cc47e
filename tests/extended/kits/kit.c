// Uses every part of the C SDK.

#include <stdio.h>
#include <stdlib.h>

#include "toolcrib.h"

const char *tc_needs = TC_JSON({"env": ["REGION"]});

static void total(tc_value arguments) {
    double sum = tc_number(tc_get(arguments, "start"), 0.5);
    for (tc_value term = tc_first(tc_get(arguments, "terms")); term; term = tc_next(term))
        sum += tc_number(term, 0);
    tc_structured("{\"total\":%.17g}", sum);
}

static void pick(tc_value arguments) {
    tc_value inner = tc_get(arguments, "inner");
    tc_text("%s", tc_string(tc_get(inner, "text"), "absent"));
    tc_text("%lld %d", tc_integer(tc_get(inner, "id"), -1), tc_bool(tc_get(inner, "on"), true));
    tc_block("{\"type\":\"text\",\"text\":%s}", tc_quote(tc_string(tc_get(inner, "text"), "")));
}

static void region(tc_value arguments) {
    const char *value = getenv("REGION");
    value ? tc_text("%s", value) : tc_error("No region.");
}

static void count(tc_value arguments) { tc_progress(1, 2, "half"); }

static void head(tc_value arguments) {
    char line[80];
    FILE *file = fopen(tc_string(tc_get(arguments, "path"), ""), "r");
    file && fgets(line, sizeof line, file) ? tc_text("%s", line) : tc_error("Can't read it.");
}

const tc_tool tc_tools[] = {
    {
        .name = "total",
        .description = "Adds numbers.",
        .input_schema = TC_JSON({
            "properties": {
                "terms": {"type": "array", "items": {"type": "number"}, "description": "What to add"},
                "start": {"type": "number", "default": 0.5}
            },
            "required": ["terms"]
        }),
        .output_schema = TC_JSON({"properties": {"total": {"type": "number"}}}),
        .read_only = true,
        .run = total,
    },
    {.name = "pick", .input_schema = "{}", .run = pick},
    {.name = "head", .input_schema = TC_JSON({"properties": {"path": {}}}), .run = head},
    {.name = "region", .run = region},
    {.name = "count", .run = count},
    {.name = "withheld", .requires_grant = "write", .run = count},
    {0},
};
