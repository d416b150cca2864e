//! Logs each distinct error or warning of scripts once, with the number of times that it occurred.

use caffeine_assets::{Log, Severity};
use foldhash::HashMap;

/// The number of distinct messages to remember. At this number, all are reported and forgotten.
const MAX_MESSAGES: usize = 1000;

#[derive(Default)]
pub(super) struct MessageLog {
    /// In order of first occurrence.
    messages: Vec<Message>,
    indices_by_text: HashMap<String, usize>,
    /// The number of `messages` that have been logged.
    logged_count: usize,
}

struct Message {
    severity: Severity,
    /// The text and the entity of the first occurrence.
    summary: String,
    traceback: String,
    count: u64,
    reported_count: u64,
}

impl MessageLog {
    /// Counts an occurrence of `text`. For the first one, `describe` returns the line to log and
    /// its traceback.
    pub(super) fn push(
        &mut self,
        log: &Log,
        severity: Severity,
        text: String,
        describe: impl FnOnce(&str) -> (String, String),
    ) {
        if let Some(&index) = self.indices_by_text.get(&text) {
            self.messages[index].count += 1;
            return;
        }
        if self.messages.len() == MAX_MESSAGES {
            self.finish(log);
        }
        let (summary, traceback) = describe(&text);
        self.indices_by_text.insert(text, self.messages.len());
        self.messages.push(Message { severity, summary, traceback, count: 1, reported_count: 0 });
    }

    #[inline]
    pub(super) fn has_unlogged_messages(&self) -> bool {
        self.logged_count < self.messages.len()
    }

    /// Logs the messages that first occurred since the last call.
    pub(super) fn flush(&mut self, log: &Log) {
        for message in &mut self.messages[self.logged_count..] {
            let Message { severity, summary, traceback, count, .. } = &*message;
            match count {
                1 => log.push(*severity, format_args!("{summary}{traceback}")),
                _ => log.push(*severity, format_args!("{summary} ({count} times){traceback}")),
            }
            message.reported_count = message.count;
        }
        self.logged_count = self.messages.len();
    }

    /// Logs the total count of each message that recurred after it was logged, and forgets all
    /// messages.
    pub(super) fn finish(&mut self, log: &Log) {
        self.flush(log);
        for Message { severity, summary, count, reported_count, .. } in
            std::mem::take(self).messages
        {
            if count > reported_count {
                log.push(severity, format_args!("{summary} ({count} times in all)"));
            }
        }
    }
}
