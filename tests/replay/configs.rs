//! Config files: the examples, what is tolerated and what is refused.

use crate::support::{Folder, Run, SMALL_WORLD, in_project, utf16};
use ninegrid::{Config, Gid};

fn world(config: impl AsRef<[u8]>) -> Run {
    Folder::new().with("world.toml", config).run("world --config world.toml")
}

fn example(name: &str) -> Config {
    Config::load(in_project(&format!("config/{name}.toml"))).unwrap()
}

#[test]
fn the_examples_are_what_their_comments_say() {
    let zinx = example("zinx");
    assert_eq!(zinx.grid().gid_at([405.0, 100.0]), Some(Gid(19)));
    assert_eq!(zinx.grid().gid_at([100.0, 395.0]), Some(Gid(190)));
    assert_eq!(example("open-world").grid().cell_width(), 100.0);
    let every_key = example("every-key");
    assert_eq!(every_key, Config::new(every_key.grid().clone()));
}

#[test]
fn every_key_is_in_the_example_and_in_the_docs() {
    let (text, docs) =
        (include_str!("../../config/every-key.toml"), include_str!("../../docs/config.md"));
    let config = serde_json::to_value(example("every-key")).unwrap();
    for table in ["world", "view", "engine"] {
        for key in config[table].as_object().unwrap().keys() {
            assert!(text.contains(&format!("{key} = ")), "the example lacks {key}");
            assert!(docs.contains(&format!("`{key}`")), "the docs lack {key}");
        }
    }
}

#[test]
fn encodings_line_ends_and_blank_lines_are_tolerated() {
    let saved = format!("\u{feff}{}", SMALL_WORLD.replace('\n', " \r\n\r\n"));
    let latin_1 = [b"# Caf\xe9\n", SMALL_WORLD.as_bytes()].concat();
    let [little, big] = [u16::to_le_bytes, u16::to_be_bytes].map(|order| utf16(SMALL_WORLD, order));
    for bytes in [saved.into_bytes(), little, big, latin_1] {
        let run = world(bytes);
        assert_eq!((run.code, run.stdout), (Some(0), world(SMALL_WORLD).stdout));
    }
}

#[test]
fn an_error_names_the_file_the_key_and_what_is_allowed() {
    let changed = |from, to| SMALL_WORLD.replace(from, to);
    let with = |more| format!("{SMALL_WORLD}{more}");
    for (config, key, allowed) in [
        (changed("cells_x", "cell_x"), "`cell_x`", "`cells_x`"),
        (changed("cells_y = 5", ""), "`cells_y`", "missing"),
        (changed("cells_x = 5", "cells_x = 0"), "cells_x", "from 1 to 1048576"),
        (changed("cells_x = 5", "cells_x = 'five'"), "cells_x", "expected"),
        (changed("= 5\n", "= 100000\n"), "cells_x × cells_y", "at most 268435456"),
        (changed("max_y = 250", "max_y = -1"), "max_y", "above min_y"),
        (changed("min_x = 0", "min_x = nan"), "min_x", "within ±1e15"),
        (with("out_of_bounds = 'wrap'"), "out_of_bounds", "`reject` or `clamp`"),
        (with("[view]\ncell_margin = 25"), "cell_margin", "under 25"),
        (with("[view]\nradius_margin = -1"), "radius_margin", "from 0 to 50"),
        (with("[view]\ntiers = [{ beyond = 5, every = 3 }]"), "every", "a power of two"),
        (with("[engine]\nbands = 0"), "bands", "from 1 to 256"),
    ] {
        world(&config).fails_with("world.toml: ").says(key).says(allowed);
    }
    Folder::new().run("world --config absent.toml").fails_with("absent.toml: ");
}

#[test]
fn a_value_in_another_encoding_is_refused_by_its_key() {
    // The last is a character whose second byte is a backslash.
    for (table, value, key) in [
        ("[engine]\nname", &b"\xb6\xab\xb7\xfe"[..], "`engine.name`"),
        ("[nats]\npassword", b"hunter2\xb6\xab", "`nats.password`"),
        ("[engine]\nname", b"\x95\x5c", "`engine.name`"),
    ] {
        let run = world([format!("{SMALL_WORLD}{table} = \"").as_bytes(), value, b"\"\n"].concat());
        assert!(!run.fails_with(key).says("save the file as UTF-8").stderr.contains("hunter2"));
    }
    let commented =
        [SMALL_WORLD.as_bytes(), b"[view]\ntiers = [ # \xb6\xab\n] # \xb7\xfe"].concat();
    assert_eq!(world(commented).code, Some(0));
    let badly_decoded = format!("{SMALL_WORLD}[engine]\nname = '\u{fffd}'");
    assert!(Config::from_toml(&badly_decoded).unwrap_err().to_string().contains("`engine.name`"));
}
