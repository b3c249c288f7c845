//! Writes events in Chrome's trace format, with a track for each category of each process.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Category, Event};

/// Perfetto drops slices that overlap on one track, so a category has as many lanes as it needs.
struct Lane {
    track: u32,
    free_from: f64,
}

/// `events` are in order of their start.
pub fn write(events: &[Event], out: &mut impl Write) -> io::Result<()> {
    let mut lanes = BTreeMap::<(u32, Category), Vec<Lane>>::new();
    let mut tracks = 0;
    write!(out, r#"{{"displayTimeUnit":"ms","traceEvents":["#)?;
    let mut separator = "";
    let mut emit = |record: Value| write!(out, "{}\n{record}", std::mem::replace(&mut separator, ","));

    for Event { name, cat, ts, dur, pid, tid, args } in events {
        let lanes = lanes.entry((*pid, *cat)).or_default();
        let index = lanes.iter().position(|lane| lane.free_from <= *ts).unwrap_or(lanes.len());
        if index == lanes.len() {
            tracks += 1;
            lanes.push(Lane { track: tracks, free_from: *ts });
            let label =
                if index == 0 { cat.label().into() } else { format!("{} {}", cat.label(), index + 1) };
            let about =
                |name, args| json!({"ph": "M", "name": name, "pid": pid, "tid": tracks, "args": args});
            emit(about("thread_name", json!({"name": label})))?;
            emit(about("thread_sort_index", json!({"sort_index": *cat as u32})))?;
        }
        let lane = &mut lanes[index];
        lane.free_from = ts + dur;
        let mut args = args.clone();
        args.insert("thread".into(), json!(tid));
        emit(json!({
            "ph": "X", "name": name, "cat": cat, "ts": ts, "dur": dur, "pid": pid, "tid": lane.track, "args": args
        }))?;
    }
    writeln!(out, "\n]}}")
}
