//! Jupyter notebooks.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Project, build, cursor_in};
use crate::assert_contains;
use crate::harness::{Value, json};

fn notebook(cells: Value) -> String {
    serde_json::to_string_pretty(&json!({ "cells": cells, "nbformat": 4 })).unwrap()
}

fn plot(png: &[u8]) -> Value {
    let data =
        json!({ "image/png": BASE64_STANDARD.encode(png) + "\n", "text/plain": ["<Figure>"] });
    json!({ "output_type": "display_data", "data": data })
}

#[test]
fn cells_come_with_their_outputs_and_plots() {
    let mut project = Project::new();
    let png = build::png(4, 4);
    let text = notebook(json!([
        { "cell_type": "markdown", "source": format!("# Één\n![](data:image/png;base64,{})", "A".repeat(999)) },
        { "cell_type": "code", "execution_count": 7, "source": ["a = 1\n", "train()"], "outputs": [
            { "output_type": "stream", "name": "stderr", "text": ["1%\r50%\r\u{1b}[32m100%\tdone\n"] },
            plot(&png),
            { "output_type": "error", "ename": "KeyError", "evalue": "'x'", "traceback": ["\u{1b}[31mhere"] },
        ] },
    ]));
    for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        project.put("A.IPYNB", saved);
        let reply = project.cat("A.IPYNB");
        assert_eq!(
            reply.ok().split_once('\n').unwrap().1,
            "[Cell 1 of 2: markdown]\n# Één\n![](data:image/png;base64,[…])\n\
             [Cell 2 of 2: code, In [7]]\na = 1\ntrain()\n[Output on stderr]\n100%\tdone\n\
             [Output]\n<Figure>\n[Image 1 of this reply]\n[Error]\nKeyError: 'x'\nhere\n"
        );
        assert_eq!(reply.0["content"][1]["data"], BASE64_STANDARD.encode(&png));
    }
}

#[test]
fn many_plots_are_spread_over_pages_and_a_damaged_one_is_described() {
    let mut project = Project::new();
    let mut outputs = vec![plot(&build::png(4, 4)); 30];
    outputs.push(plot(&build::png(4, 4)[..50]));
    project.put("a.ipynb", notebook(json!([{ "cell_type": "code", "outputs": outputs }])));
    let (mut reply, mut counts) = (project.cat("a.ipynb"), Vec::new());
    loop {
        counts.push(reply.0["content"].as_array().unwrap().len() - 1);
        if !reply.ok().contains("[Stopped") {
            break;
        }
        reply = project.fs("cat", json!({ "path": "a.ipynb", "cursor": cursor_in(&reply.ok()) }));
    }
    assert_eq!(counts, [13, 13, 4]);
    assert_contains!(reply.ok(), "damaged or incomplete");
}

#[test]
fn the_raw_json_is_in_reach_for_editing() {
    let mut project = Project::new();
    let text = notebook(json!([{ "cell_type": "code", "source": vec!["x = 1\n"; 3000] }]));
    project.put("a.ipynb", &text);
    assert_contains!(project.cat("a.ipynb").ok(), "encoding=\"raw\"");
    assert_eq!(project.cat_pages(json!({ "path": "a.ipynb", "encoding": "raw" })).concat(), text);
    project.put("a.ipynb", format!("<<<<<<< HEAD\n{text}"));
    assert_contains!(project.cat("a.ipynb").err(), "valid notebook", "line 1", "encoding=\"raw\"");
}

#[test]
fn a_line_that_is_longer_than_a_page_is_read_once() {
    let mut project = Project::new();
    let source = format!("start\n{}\nend", "\"😀\u{1}é ".repeat(30_000));
    project.put("a.ipynb", notebook(json!([{ "cell_type": "raw", "source": source }])));
    let text = project.cat_pages(json!({ "path": "a.ipynb" })).concat();
    assert!(text.split_once("raw]\n").unwrap().1 == source + "\n");
}
