//! JSON-RPC batches, which revision 2025-03-26 allows: their replies leave together, as an array.

use rmcp::model::RequestId;
use serde::Serialize;
use serde_json::Value;

use super::outbox::Outbox;

#[derive(Default)]
pub struct Batches(Vec<Batch>);

struct Batch {
    waiting: Vec<RequestId>,
    replies: Vec<Value>,
}

impl Batches {
    pub fn open(&mut self, waiting: Vec<RequestId>, rejections: Vec<Value>, outbox: &Outbox) {
        self.0.push(Batch { waiting, replies: rejections });
        self.send_if_complete(self.0.len() - 1, outbox);
    }

    /// Takes the reply to `id`, which is `None` if it was cancelled. False if it is in no batch.
    pub fn settle(
        &mut self,
        id: &RequestId,
        reply: Option<&impl Serialize>,
        outbox: &Outbox,
    ) -> bool {
        let position = |(index, batch): (_, &Batch)| {
            Some((index, batch.waiting.iter().position(|other| other == id)?))
        };
        let Some((index, position)) = self.0.iter().enumerate().find_map(position) else {
            return false;
        };
        self.0[index].waiting.swap_remove(position);
        self.0[index].replies.extend(reply.map(|reply| serde_json::json!(reply)));
        self.send_if_complete(index, outbox);
        true
    }

    fn send_if_complete(&mut self, index: usize, outbox: &Outbox) {
        if self.0[index].waiting.is_empty() {
            let replies = self.0.remove(index).replies;
            if !replies.is_empty() {
                outbox.push(&replies);
            }
        }
    }
}
