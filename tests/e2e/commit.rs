//! Committing a task's own files and no others.

use crate::project;

#[test]
fn a_commit_holds_the_tasks_files_and_leaves_the_index_alone() {
    let project = project();
    project.write("a*.txt", "a").write("ab.txt", "b").write("gone.txt", "c");
    project.write(".gitignore", "*.log\n").shell(
        "git init -q; git config user.name Test; git config user.email test@example.com
         git add .; git commit -qm start; echo mine >ab.txt; echo staged >s.txt; git add s.txt",
    );
    project.exec("echo new >'a*.txt'; echo new >한글.txt; rm gone.txt; echo x >run.log");
    assert!(project.try_task(&["commit", "1"]).expect_code(1).stderr.contains("only a completed"));
    project.task(&["approve", "1"]);

    project.write("한글.txt", "mine too");
    assert!(project.try_task(&["commit", "1"]).expect_code(1).stderr.contains("한글.txt"));
    project.write("한글.txt", "new\n").write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    let before = project.shell("chmod +x .git/hooks/pre-commit; git status --porcelain");
    project.try_task(&["commit", "1"]).expect_code(1);
    assert_eq!(project.shell("rm .git/hooks/pre-commit; git status --porcelain"), before);
    project.task(&["commit", "1", "-m", "Renew"]);
    let shown = project.shell("git -c core.quotePath=false show --format=%s --name-status");
    assert_eq!(shown, "Renew\n\nM\ta*.txt\nD\tgone.txt\nA\t한글.txt\n");
    assert_eq!(project.shell("git status --porcelain"), " M ab.txt\nA  s.txt\n");
}
