//! What the built-in agent makes of a provider's streams and errors.

use cocode_testkit::model::{ASIDE, Api, ModelServer, Reply};
use cocode_testkit::project::{eventually, paths};
use serde_json::{Value, json};

use super::{PROMPT, Scripted, assert_has, failure, journals, logged};

const BOTH: [Api; 2] = [Api::Anthropic, Api::OpenAi];

fn done() -> Reply {
    Reply::say("Done.")
}

fn raw(events: impl IntoIterator<Item = Value>) -> Reply {
    Reply::raw(events.into_iter().map(|event| format!("data: {event}\r\n\r\n")))
}

#[test]
fn calls_with_no_index_split_at_every_byte_both_run_and_keep_their_signatures() {
    let signature = json!({"google": {"thought_signature": "Cs8B/+=="}});
    let call = |id: &str, path: &str| {
        let arguments = json!({"path": path, "content": "한글 😀"}).to_string();
        json!({"id": id, "type": "function", "extra_content": signature,
               "function": {"name": "write_file", "arguments": arguments}})
    };
    let calls = [call("one", "a.txt"), call("two", "b.txt")];
    let chunks = calls.iter().map(|call| json!({"choices": [{"delta": {"tool_calls": [call]}}]}));
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    let agent = Scripted::new(Api::OpenAi, [raw(chunks.chain([end])).byte_by_byte(), done()]);

    assert_eq!(paths(&agent.run(), "snapshots"), ["a.txt", "b.txt"]);
    assert_eq!(agent.project.read("b.txt"), "한글 😀");
    assert_eq!(agent.model.last_request(PROMPT).messages()[2]["tool_calls"], json!(calls));
}

#[test]
fn signed_thinking_goes_back_unchanged() {
    let reply = Reply::write("a.txt", "a").thinking("생각…\n", "EqQB/+==").byte_by_byte();
    let agent = Scripted::new(Api::Anthropic, [reply, done()]);
    agent.run();
    assert_eq!(
        agent.model.last_request(PROMPT).messages()[1]["content"][0],
        json!({"type": "thinking", "thinking": "생각…\n", "signature": "EqQB/+=="})
    );
    assert_eq!(logged(&agent.project, "agent"), ["Done."]);
}

#[test]
fn a_call_cut_off_by_the_token_limit_writes_nothing_and_the_model_is_told() {
    for api in BOTH {
        let half = json!({"path": "half.txt", "content": "a long file"});
        let reply = Reply::write("whole.txt", "a").and_call("write_file", half).cut_off();
        let agent = Scripted::new(api, [reply, done()]);
        assert_eq!(paths(&agent.run(), "snapshots"), ["whole.txt"]);
        assert_has(&agent.results()[1], "output token limit");
    }
}

#[test]
fn a_busy_or_broken_provider_is_asked_again_and_no_tool_runs_twice() {
    let append = || Reply::run("echo once >> count.txt");
    for api in BOTH {
        let agent = Scripted::new(
            api,
            [
                Reply::error(429, "Slow down").header("retry-after", "0.01"),
                Reply::error(529, "Overloaded").header("retry-after-ms", "10"),
                Reply::read("missing.txt"),
                append().then_error_event(),
                Reply::read("missing.txt"),
                append().then_close(),
                append(),
                done(),
            ],
        );
        agent.run();
        assert_eq!(agent.project.read("count.txt"), "once\n");
        let notices = logged(&agent.project, "notice");
        assert_eq!(notices.len(), 4, "{notices:?}");
        assert_has(&notices[0], "429: Slow down; trying again in 0.0 s");
    }
}

#[test]
fn a_back_off_ends_when_the_task_is_stopped() {
    let busy = Reply::error(429, "Later").header("retry-after", "500");
    let agent = Scripted::new(Api::Anthropic, [busy]);
    agent.project.task(&["run", PROMPT, "--detach"]);
    assert_has(&eventually(|| logged(&agent.project, "notice").pop()), "in 500.0 s");
    assert_eq!(agent.project.task(&["stop", "1"])["status"], "stopped");
    assert_eq!(agent.model.requests().len(), 1);
}

#[test]
fn a_conversation_that_outgrows_the_window_is_compacted() {
    let too_long = Reply::error(400, "prompt is too long: 205000 tokens > 200000 maximum");
    let counted = vec![Reply::write("a.txt", "a").input_tokens(190_000), done()];
    let refused = vec![Reply::write("a.txt", "a"), too_long, done()];
    for (api, script) in [(Api::Anthropic, refused), (Api::OpenAi, counted)] {
        let agent = Scripted::new(api, script);
        agent.run();
        let summarised = agent.model.requests().into_iter().find(|request| !request.offers_tools());
        assert_has(&summarised.unwrap().user_texts()[0], "Created a.txt");
        let last = agent.model.last_request(PROMPT);
        assert!(last.mentions(ASIDE) && last.tool_results().is_empty());
        assert_eq!(logged(&agent.project, "agent"), ["Done."]);
    }
}

#[test]
fn a_prompt_that_cannot_fit_fails_the_task_and_says_so() {
    let too_long = || Reply::error(400, "This model's maximum context length is 4096 tokens");
    let agent = Scripted::new(Api::OpenAi, [Reply::read("a.txt"), too_long(), too_long()]);
    assert_has(&failure(&agent.project, PROMPT), "does not fit the model's context window");
}

#[test]
fn a_refused_key_is_named_by_its_variable_and_never_kept() {
    for api in BOTH {
        let agent = Scripted::new(api, [Reply::error(401, "Incorrect API key: dummy-key")]);
        assert_has(&failure(&agent.project, PROMPT), "[key]; check the key in TEST_KEY");
        assert_eq!(agent.model.requests()[0].headers["authorization"], "Bearer dummy-key");
        let journals = journals(&agent.project);
        assert!(journals.contains("Incorrect") && !journals.contains("dummy-key"));
    }
}

#[test]
fn a_redirect_to_another_server_is_not_followed() {
    let other = ModelServer::start([done()]);
    let target = format!("{}/v1/messages", other.base_url(Api::Anthropic));
    let agent = Scripted::new(Api::Anthropic, [Reply::error(307, "").header("location", &target)]);
    assert_has(&failure(&agent.project, PROMPT), "redirects to another address");
    assert!(other.requests().is_empty());
}

#[test]
fn a_model_that_takes_tools_only_without_reasoning_is_asked_that_way() {
    let refusal = "Function tools with reasoning_effort are not supported for this model";
    let agent = Scripted::new(Api::OpenAi, [Reply::error(400, refusal), done()]);
    agent.run();
    assert_eq!(agent.model.last_request(PROMPT).body["reasoning_effort"], "none");
}

#[test]
fn each_request_extends_the_last_and_marks_its_end_for_the_cache() {
    let agent = Scripted::new(Api::Anthropic, [Reply::read("a"), Reply::read("b"), done()]);
    agent.run();
    let mark = r#""cache_control":{"type":"ephemeral"}"#;
    let unmarked = |message: &Value| {
        message.to_string().replace(&format!("{mark},"), "").replace(&format!(",{mark}"), "")
    };
    for pair in agent.model.requests().windows(2) {
        let (before, after) = (pair[0].messages(), pair[1].messages());
        assert_eq!(pair[0].body["system"], pair[1].body["system"]);
        assert!(before.iter().map(unmarked).eq(after[..before.len()].iter().map(unmarked)));
        assert_has(&after[before.len() - 1].to_string(), mark);
        assert_has(&after.last().unwrap().to_string(), mark);
    }
}

#[test]
fn cached_tokens_are_counted_apart() {
    let anthropic = raw([
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 3, "output_tokens": 1,
               "cache_creation_input_tokens": 7, "cache_read_input_tokens": 90}}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"},
               "usage": {"input_tokens": null, "output_tokens": 5}}),
    ]);
    let openai =
        raw([json!({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 100,
        "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 90}}})]);
    for (api, reply) in BOTH.into_iter().zip([anthropic, openai]) {
        let usage = json!({"input_tokens": 10, "cached_tokens": 90, "output_tokens": 5});
        assert_eq!(Scripted::new(api, [reply]).run()["usage"], usage);
    }
}

#[test]
fn a_key_in_the_environment_is_all_the_set_up_that_is_needed() {
    for (api, vendor) in BOTH.into_iter().zip(["ANTHROPIC", "OPENAI"]) {
        let (mut project, model) = (crate::project(), ModelServer::start([done()]));
        project.env.insert(format!("{vendor}_API_KEY"), "dummy-key\r\n".into());
        project
            .env
            .insert(format!("{vendor}_BASE_URL"), format!("{}/", model.base_url(api)).into());
        project.task(&["run", PROMPT, "--checks", "none", "--model", "chosen"]);
        assert_eq!(model.last_request(PROMPT).body["model"], "chosen");
    }
}

#[test]
fn a_revision_is_told_what_happened_before() {
    let agent = Scripted::new(Api::OpenAi, [Reply::write("a.txt", "a"), done()]);
    agent.run();
    agent.model.script("Once more", [done()]);
    agent.project.task(&["revise", "1", "Once more"]);
    let told = agent.model.last_request("Once more").user_texts().concat();
    assert_has(&told, "User: Do the work\nYou used a tool: write_file a.txt\nYou: Done.\n</log>");
}
