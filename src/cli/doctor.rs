//! `cocode doctor`

use anyhow::Result;
use serde_json::json;

use super::Context;
use crate::{config, wiring};

pub fn run(context: &Context) -> Result<()> {
    let workspace = &context.workspace;
    let caller = workspace.caller()?;
    let sandbox = cocode_sandbox::describe(&workspace.root, &caller);
    let sdk = cocode_dart::find_sdk(&workspace.root, &caller);
    let agents = cocode_agent::available(&caller.settings, &caller.env);

    let mut advice = Vec::from_iter(
        workspace.check_can_hold_tasks().err().map(|why| format!("No task can start: {why}.")),
    );
    advice.extend(untrusted_settings(context, caller.consent.trusted));
    advice.extend(wiring::choose_agent(&caller, None).err());
    advice.extend(config::check_editor(workspace).err().map(|why| format!("{why:#}")));
    advice.extend(sdk.is_none().then(|| {
        "No Dart SDK was found, so tasks are not verified. Put `dart` or `flutter` on PATH.".into()
    }));
    advice.extend(sandbox.needs_consent.then(|| {
        "No command can run until you accept the `open` level with `cocode trust --open`.".into()
    }));
    advice.extend(sandbox.better.clone());

    let report = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "workspace": workspace.root.to_string_lossy(),
        "config": config::user_file(workspace).to_string_lossy(),
        "trusted": caller.consent.trusted,
        "dart": sdk.as_ref().map(|sdk| json!({"path": sdk.dart.to_string_lossy(), "version": sdk.version, "flutter": sdk.flutter.is_some()})),
        "agents": Vec::from_iter(agents.iter().map(|agent| json!({"name": agent.name, "kind": agent.settings.kind}))),
        "confinement": sandbox.level,
        "needs_consent": sandbox.needs_consent,
        "guarantees": sandbox.guarantees,
        "allowed_hosts": sandbox.allowed_hosts,
        "write_exceptions": sandbox.write_exceptions,
        "limits": caller.settings.limits,
        "advice": advice,
    });
    context.output.result(&report, || {
        let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
        let limits = report["limits"].as_object().into_iter().flatten();
        let limits =
            limits.map(|(name, value)| format!("{name} {}", value.to_string().trim_matches('"')));
        let rows = [
            ("Workspace", workspace.root.display().to_string()),
            ("Settings", config::user_file(workspace).display().to_string()),
            (
                "Dart",
                sdk.map(|sdk| format!("{} at {}", sdk.version, sdk.dart.display()))
                    .unwrap_or_default(),
            ),
            (
                "Agents",
                agents.iter().map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(", "),
            ),
            (
                "Confinement",
                [&[sandbox.level.name().to_owned()], &sandbox.guarantees[..]].concat().join("\n"),
            ),
            ("Hosts", sandbox.allowed_hosts.join(", ")),
            ("Writable", sandbox.write_exceptions.join("\n")),
            ("Limits", limits.collect::<Vec<_>>().join(", ")),
            ("To do", advice.join("\n")),
        ];
        let indent = format!("\n{:13}", "");
        rows.map(|(name, text)| format!("{name:13}{}\n", or_none(text).replace('\n', &indent)))
            .concat()
    })
}

pub fn untrusted_settings(context: &Context, trusted: bool) -> Option<String> {
    let ignored = !trusted && config::workspace_file(&context.workspace).exists();
    ignored.then(|| {
        ".cocode/config.toml is ignored until you have read it and run `cocode trust`.".into()
    })
}
