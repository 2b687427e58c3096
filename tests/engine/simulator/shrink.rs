//! Cuts a failing story down to what it needs to fail.

use super::story::{Step, Story};

pub fn shrink(mut story: Story, fails: impl Fn(&Story) -> bool) -> Story {
    loop {
        let before = size(&story);
        thin(&mut story, &fails, |story| Some(&mut story.steps));
        for place in 0..story.steps.len() {
            thin(&mut story, &fails, |story| match &mut story.steps[place] {
                Step::Apply(orders) => Some(orders),
                _ => None,
            });
            thin(&mut story, &fails, |story| match &mut story.steps[place] {
                Step::Ask(questions) => Some(questions),
                _ => None,
            });
            if let Step::Tick(Some(_)) = story.steps[place] {
                attempt(&mut story, &fails, |story| story.steps[place] = Step::Tick(None));
            }
        }
        (1..story.bands.min(4)).any(|bands| attempt(&mut story, &fails, |it| it.bands = bands));
        if size(&story) == before {
            return story;
        }
    }
}

fn size(story: &Story) -> usize {
    story.lines().count() + story.bands
}

/// Keeps a change if the story still fails with it.
fn attempt(
    story: &mut Story,
    fails: &impl Fn(&Story) -> bool,
    change: impl Fn(&mut Story),
) -> bool {
    let mut changed = story.clone();
    change(&mut changed);
    fails(&changed).then(|| *story = changed).is_some()
}

/// Takes ever shorter runs out of one of the story's lists.
fn thin<T>(
    story: &mut Story,
    fails: &impl Fn(&Story) -> bool,
    list: impl Fn(&mut Story) -> Option<&mut Vec<T>>,
) {
    let len = |story: &mut Story| list(story).map_or(0, |list| list.len());
    let mut run = len(story);
    while run > 0 {
        for start in (0..len(story)).step_by(run).rev() {
            let end = len(story).min(start + run);
            attempt(story, fails, |story| _ = list(story).unwrap().drain(start..end));
        }
        run /= 2;
    }
}

/// As if the engine were wrong about every leave.
#[test]
#[cfg(feature = "cli")]
fn a_story_shrinks_to_a_short_script_that_replays() {
    use crate::{generator::Generator, oracle::Oracle};
    use std::{fs, process::Command};

    let has_a_leave = |story: &Story| {
        let mut oracle = Oracle::new(story.setup.clone());
        story.steps.iter().any(|step| match step {
            Step::Apply(orders) => {
                oracle.apply_all(orders);
                false
            }
            Step::Tick(_) => oracle.tick().changes.values().any(|it| !it.left.is_empty()),
            _ => false,
        })
    };
    let stories = (0..).map(|seed| Story::tell(Generator::new(seed, 30), 60));
    for story in stories.filter(|it| it.max_events > 1000 && has_a_leave(it)).take(5) {
        assert!(story.lines().count() > 50);
        let (least, folder) = (shrink(story, has_a_leave), tempfile::tempdir().unwrap());
        let lines: Vec<_> = least.lines().map(Result::unwrap).collect();
        assert!(lines.len() <= 8 && least.bands == 1, "{least}");

        fs::write(folder.path().join("world.toml"), least.toml()).unwrap();
        fs::write(folder.path().join("script.jsonl"), lines.join("\n")).unwrap();
        let mut replay = Command::new(env!("CARGO_BIN_EXE_ninegrid"));
        replay.current_dir(&folder).args(["replay", "script.jsonl", "--config", "world.toml"]);
        let output = replay.output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("\"leave\":"), "{output:?}");
    }
}
