//! Only an image that a model's API takes is sent.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Project, build};
use crate::assert_contains;
use crate::harness::json;

#[test]
fn an_image_within_the_limits_is_sent_as_it_is_and_as_its_real_type() {
    let mut project = Project::new();
    let png = build::png(2000, 3);
    project.put("a.jpg", &png);
    let image =
        json!({ "type": "image", "data": BASE64_STANDARD.encode(png), "mimeType": "image/png" });
    assert_eq!(project.cat("a.jpg").0["content"], json!([image]));
}

#[test]
fn a_larger_image_is_scaled_to_fit() {
    let mut project = Project::new();
    for (from, to) in
        [((9000, 90), (2000u32, 20u32)), ((1, 9000), (1, 2000)), ((2001, 2001), (2000, 2000))]
    {
        project.put("a", build::png(from.0, from.1));
        let reply = project.cat("a");
        assert_contains!(reply.ok(), format!("from {}x{} to {}x{}", from.0, from.1, to.0, to.1));
        let png = BASE64_STANDARD.decode(reply.0["content"][0]["data"].as_str().unwrap()).unwrap();
        assert_eq!(png[16..24], [to.0.to_be_bytes(), to.1.to_be_bytes()].concat());
        assert!(png.len() <= 3_500_000);
    }
}

#[test]
fn a_damaged_image_is_described() {
    let mut project = Project::new();
    let png = build::png(20, 20);
    let mut altered = png.clone();
    altered[100] ^= 1;
    for bytes in
        [&png[..12], &png[..200], &png[..png.len() - 12], &altered, b"\xff\xd8\xff\xe0\0\0"]
    {
        project.put("a", bytes);
        let reply = project.cat("a");
        assert_eq!(reply.0["content"].as_array().unwrap().len(), 1);
        assert_contains!(reply.ok(), "is an image", "damaged or incomplete");
    }
}
