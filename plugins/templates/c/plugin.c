#include "toolcrib.h"

static void greet(tc_value arguments) {
    const char *name = tc_string(tc_get(arguments, "name"), "");
    if (*name)
        tc_text("Hello, %s!", name);
    else
        tc_error("The name is empty.");
}

const tc_tool tc_tools[] = {
    {
        .name = "greet",
        .description = "Greets someone by name.",
        .input_schema = TC_JSON({"properties": {"name": {"type": "string"}}, "required": ["name"]}),
        .run = greet,
    },
    {0},
};
