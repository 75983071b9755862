//! What the user says to a run. A message waits until a player is known to have it.

use std::sync::Arc;

use crate::model::{Message, RunEvent, RunState};

impl RunState {
    pub(super) fn apply_to_messages(&mut self, event: &RunEvent) {
        let (played, progress) = (self.turn_count(), &mut self.progress);
        match event {
            RunEvent::UserMessage { text, images, key, is_note } => {
                let message = Message {
                    text: text.clone(),
                    images: images.clone(),
                    key: key.clone(),
                    is_note: *is_note,
                };
                match message.is_note {
                    true => progress.messages.push(Arc::new(message)),
                    false => self.inbox.push(Arc::new(message)),
                }
                self.post_later_messages();
            }
            RunEvent::MessagesOffered { count } => {
                let offered = (*count, progress.images.len());
                self.turns.last_mut().into_iter().for_each(|turn| turn.offered = Some(offered));
            }
            RunEvent::Replied { .. } => {
                if let Some(offered) = self.take_offer() {
                    self.deliver(offered);
                }
            }
            RunEvent::MessagesDelivered { count } => {
                let images = self.take_offer().map_or(usize::MAX, |(_, images)| images);
                self.deliver((*count, images));
            }
            RunEvent::FollowUp { text, images, messages } => {
                let held = messages.unwrap_or(usize::MAX).min(progress.messages.len());
                let theirs = progress.messages.drain(..held).flat_map(|message| message.images.clone());
                Arc::make_mut(&mut progress.images).extend(theirs.chain(images.clone()));
                Arc::make_mut(&mut progress.follow_ups).push(text.clone());
                progress.follows_up_a_message = messages.is_some_and(|count| count > 0);
                (progress.followed_up_at, progress.tries_granted_at) = (played, played);
            }
            _ => {}
        }
    }

    /// Those that the user has sent since the run had its present progress.
    pub(super) fn post_later_messages(&mut self) {
        let progress = &mut self.progress;
        progress.messages.extend(self.inbox.iter().skip(progress.messages_sent).cloned());
        progress.messages_sent = self.inbox.len();
    }

    fn take_offer(&mut self) -> Option<(usize, usize)> {
        self.turns.last_mut()?.offered.take()
    }

    fn deliver(&mut self, (messages, images): (usize, usize)) {
        let progress = &mut self.progress;
        progress.messages.drain(..messages.min(progress.messages.len()));
        if !progress.images.is_empty() {
            progress.images = Arc::new(progress.images.iter().skip(images).cloned().collect());
        }
    }
}
