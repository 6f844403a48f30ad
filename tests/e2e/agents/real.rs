//! The real ACP agents, which `scripts/test` installs, each with a scripted model.

use std::{env, fs};

use cocode_testkit::model::{Api, ModelServer, Reply};
use cocode_testkit::namespace;
use cocode_testkit::project::{Project, paths};
use serde_json::json;

use super::{PROMPT, assert_has, logged};

const FOLLOW_UP: &str = "Say what you did";
const FILES: [&str; 4] =
    ["lib/edited.dart", "lib/shell.dart", "test/edited_test.dart", "test/shell_test.dart"];

/// The engine's proxy allows an agent its vendor's hosts, so the whole test gets a network with
/// only a loopback device. As root of a user namespace, any user can mount FUSE there.
fn isolated(test: impl FnOnce()) {
    namespace::inside("--unshare-net --uid 0 --gid 0 --cap-add ALL", || {
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "there is a route out:\n{routes}");
        test();
    });
}

struct Trial {
    project: Project,
    model: ModelServer,
}

impl Trial {
    fn new() -> Self {
        let mut project = crate::project();
        let tools =
            env::var_os("COCODE_TEST_AGENTS").expect("scripts/test names the agents' folder");
        let path =
            env::join_paths([&tools, &project.env["PATH"]].into_iter().flat_map(env::split_paths));
        project.env.insert("PATH".into(), path.unwrap());
        FILES.iter().for_each(|file| _ = project.write(file, "const word = 'old';\n"));
        Self { project, model: ModelServer::start([]) }
    }

    fn set(&mut self, name: &str, value: impl AsRef<str>) -> &mut Self {
        self.project.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// For an agent that takes the model's address from its own settings.
    fn allow_model(&self) {
        self.project.configure(&format!("[sandbox]\nallowed_hosts = ['{}']", self.model.address()));
    }

    /// `edit` changes "old" to "new" in a file with the agent's own tool, and `shell` runs a line.
    fn check(
        &self,
        agent: &[&str],
        edit: impl Fn(&str) -> Vec<Reply>,
        shell: impl Fn(&str) -> Reply,
    ) {
        let Self { project, model } = self;
        for file in [FILES[0], FILES[2]] {
            model.script(PROMPT, edit(project.path(file).to_str().unwrap()));
        }
        let sed = format!("sed -i s/old/new/ {} {}", FILES[1], FILES[3]);
        model.script(PROMPT, [shell(&sed), Reply::say("All four are changed.")]);
        let before = project.tree();

        let task = project.task(&[&["run", PROMPT, "--checks", "none", "--agent"], agent].concat());
        let results = model.last_request(PROMPT).tool_results();
        assert_eq!(paths(&task, "snapshots"), FILES[..2], "{results:#?}");
        assert_eq!(paths(&task, "staged"), FILES[2..], "{results:#?}");
        assert_eq!(task["pending_approval_kind"], "test_change");
        assert_ne!(task["confinement"], "open");
        let words = || FILES.map(|file| project.read(file).split('\'').nth(1).unwrap().to_owned());
        assert_eq!(words(), ["new", "new", "old", "old"]);
        assert_has(&logged(project, "tool").join("\n"), &sed);

        model.script(FOLLOW_UP, [Reply::say("I changed a word.")]);
        project.task(&["revise", "1", FOLLOW_UP]);
        assert_eq!(
            model.last_request(FOLLOW_UP).tool_results().len(),
            results.len(),
            "its session is restored"
        );
        assert_eq!(logged(project, "agent"), ["All four are changed.", "I changed a word."]);

        project.task(&["approve", "1"]);
        assert_eq!(words(), ["new"; 4]);
        project.task(&["rollback", "1"]);
        assert_eq!(project.tree(), before);
    }
}

#[test]
fn claude() {
    isolated(|| {
        let mut trial = Trial::new();
        let url = trial.model.base_url(Api::Anthropic);
        trial.set("ANTHROPIC_BASE_URL", url).set("ANTHROPIC_API_KEY", "dummy-key");
        let edit = |path: &str| {
            let change = json!({"file_path": path, "old_string": "old", "new_string": "new"});
            vec![Reply::call("Read", json!({"file_path": path})), Reply::call("Edit", change)]
        };
        let shell = |line: &str| Reply::call("Bash", json!({"command": line}));
        trial.check(&["claude", "--model", "sonnet"], edit, shell);
    });
}

#[test]
fn codex() {
    isolated(|| {
        let trial = Trial::new();
        let url = trial.model.base_url(Api::Responses);
        let settings = format!(
            "model = 'gpt-5.5'\nmodel_provider = 'scripted'\ncheck_for_update_on_startup = false\n\
             analytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\n\
             [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}'\nwire_api = 'responses'\n"
        );
        trial.project.write("../home/.codex/config.toml", settings);
        trial.allow_model();
        let edit = |path: &str| {
            let patch = format!(
                "*** Begin Patch\n*** Update File: {path}\n@@\n-const word = 'old';\n+const word = 'new';\n*** End Patch"
            );
            vec![Reply::call("apply_patch", patch.into())]
        };
        trial.check(&["codex"], edit, |line| Reply::call("exec_command", json!({"cmd": line})));
    });
}

#[test]
fn gemini() {
    isolated(|| {
        let mut trial = Trial::new();
        let url = trial.model.base_url(Api::Gemini);
        trial.set("GOOGLE_GEMINI_BASE_URL", url).set("GEMINI_API_KEY", "dummy-key");
        let settings = json!({
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        });
        trial.project.write("../home/.gemini/settings.json", settings.to_string());
        let edit = |path: &str| {
            let change = json!({"file_path": path, "instruction": "Renew", "old_string": "old", "new_string": "new"});
            vec![Reply::call("replace", change)]
        };
        let shell = |line: &str| Reply::call("run_shell_command", json!({"command": line}));
        trial.check(&["gemini", "--model", "gemini-2.5-pro"], edit, shell);
    });
}

#[test]
fn opencode() {
    isolated(|| {
        let mut trial = Trial::new();
        let options = json!({"baseURL": trial.model.base_url(Api::OpenAi), "apiKey": "dummy-key"});
        let provider =
            json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}});
        let settings =
            json!({"provider": {"scripted": provider}, "enabled_providers": ["scripted"]});
        trial.set("OPENCODE_CONFIG_CONTENT", settings.to_string()).allow_model();
        let edit = |path: &str| {
            let change = json!({"filePath": path, "oldString": "old", "newString": "new"});
            vec![Reply::call("read", json!({"filePath": path})), Reply::call("edit", change)]
        };
        let shell =
            |line: &str| Reply::call("bash", json!({"command": line, "description": "Renew"}));
        trial.check(&["opencode", "--model", "scripted/m"], edit, shell);
    });
}
