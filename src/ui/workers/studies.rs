//! Answers the workspaces' questions.
//!
//! All but tuning follow the plan: a new question takes the place of the last. Tuning keeps its own
//! snapshot, and goes on through edits and while other questions are asked.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use super::{Outbox, guarded, on_own_threads};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::study::interface::StudyContext;
use crate::study::proposal::Proposal;
use crate::study::sheet::Sheet;
use crate::ui::question::{Asked, Question, Topic};
use crate::ui::state::{Activity, State};

enum News {
    Draft(Sheet),
    Final(Result<Sheet>),
}

struct Running {
    topic: Topic,
    progress: Progress,
    news: Receiver<News>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

#[derive(Default)]
pub struct Studies(Vec<Running>);

impl Studies {
    /// Asks the topic's question as it stands, once the plan's links are known.
    pub fn ask(&mut self, context: &egui::Context, state: &mut State, topic: Topic) {
        if let Some(question) = state.question(topic) {
            self.start(context, state, topic, question);
        }
    }

    /// Judges the last tuning's changes again, under the limits that it had.
    pub fn recheck_tuning(&mut self, context: &egui::Context, state: &mut State) {
        if let Some(Asked { question, answer: Some(Ok(sheet)), .. }) = state.questions.asked.get(&Topic::Tune)
            && let Question::Tune(options) | Question::Recheck(options, _) = question
            && let Some(Proposal::Settings(changes)) = &sheet.proposal
        {
            let question = Question::Recheck(options.clone(), changes.clone());
            self.start(context, state, Topic::Tune, question);
        }
    }

    fn start(&mut self, context: &egui::Context, state: &mut State, topic: Topic, question: Question) {
        let network = state.answers.links.as_ref().map(|links| Arc::clone(&links.network));
        let Some(network) = network.filter(|network| state.is_current(network)) else { return };
        let answer = state
            .questions
            .asked
            .remove(&topic)
            .and_then(|asked| asked.answer)
            .filter(|answer| answer.is_ok() && topic != Topic::Tune);
        let units = state.preferences.units;
        let asked = Asked {
            units,
            question: question.clone(),
            network: Arc::clone(&network),
            answer,
            is_answered: false,
            is_final: false,
        };
        state.questions.asked.insert(topic, asked);
        let (outbox, news) = Outbox::new(context);
        let progress = Progress::default();
        let seed = state.launch.seed;
        self.0.retain(|running| running.topic != topic);
        self.0.push(Running { topic, progress: progress.clone(), news });
        std::thread::spawn(move || {
            let context = StudyContext {
                seed,
                trials: None,
                units,
                progress: &progress,
                on_draft: &|sheet| outbox.send(News::Draft(sheet)),
            };
            outbox.send(News::Final(guarded(|| on_own_threads(|| question.answer(&network, &context)))));
        });
    }

    /// Call it every frame: it takes in answers, drops what nobody waits for, and asks what has changed.
    pub fn follow(&mut self, context: &egui::Context, state: &mut State) {
        let shown = state.topic().filter(|_| !state.is_paused);
        self.0.retain(|running| {
            let Some(asked) = state.questions.asked.get_mut(&running.topic) else { return false };
            for news in running.news.try_iter() {
                asked.is_final = matches!(news, News::Final(_));
                match news {
                    News::Draft(sheet) | News::Final(Ok(sheet)) => {
                        asked.answer = Some(Ok(Arc::new(sheet)));
                        asked.is_answered = true;
                    }
                    News::Final(Err(Error::Cancelled)) => {}
                    News::Final(Err(error)) => asked.answer = Some(Err(error.to_string())),
                }
            }
            !asked.is_final && (running.topic == Topic::Tune || shown == Some(running.topic))
        });
        let Some(topic) = shown.filter(|&topic| topic != Topic::Tune) else { return };
        let Some(question) = state.question(topic) else { return drop(state.questions.asked.remove(&topic)) };
        let is_running = self.0.iter().any(|running| running.topic == topic);
        let is_settled = |asked: &Asked| {
            (asked.is_final || is_running)
                && asked.question == question
                && asked.units == state.preferences.units
                && state.is_current(&asked.network)
        };
        if !state.questions.asked.get(&topic).is_some_and(is_settled) {
            self.0.retain(|running| running.topic != topic);
            if !context.input(|input| input.pointer.any_down()) {
                self.ask(context, state, topic);
            }
        }
    }

    pub fn stop(&self, topic: Topic) {
        for running in self.0.iter().filter(|running| running.topic == topic) {
            running.progress.cancel();
        }
    }

    pub fn activity(&self) -> Option<Activity> {
        let Running { topic, progress, .. } = self.0.last()?;
        Some(Activity {
            label: if progress.stage().is_empty() { topic.label() } else { progress.stage() }.to_owned(),
            fraction: progress.fraction(),
            progress: progress.clone(),
        })
    }
}
