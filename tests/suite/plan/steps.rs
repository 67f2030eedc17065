//! The step reader, on the shapes that plans take.

use ridealong::plan::steps::read;
use ridealong::plan::tasks::Status;

#[track_caller]
fn assert_steps(text: &str, expected: &[&str]) {
    let titles: Vec<String> = read(text).steps.into_iter().map(|step| step.title).collect();
    assert_eq!(titles, expected, "in:\n{text}");
}

#[test]
fn headings_are_steps_however_they_are_numbered() {
    #[rustfmt::skip]
    let labels = [
        ["1.", "2."], ["1)", "2)"], ["1.1", "1.2"], ["1.2.3", "1.2.4"], ["A.", "B."], ["1a.", "1b."], ["I.", "II."],
        ["Step 1:", "Step 2:"], ["Step 1 -", "Step 2 -"], ["Step 1", "Step 2"], ["Task 1.1 —", "Task 1.2 —"], ["Phase A:", "Phase B:"],
        ["Implementation Phase 1:", "Implementation Phase 2:"], ["**1.**", "**2.**"], ["Component 1:", "Component 2:"], ["Schritt 1:", "Schritt 2:"], ["Étape 1 :", "Étape 2 :"], ["Шаг 1.", "Шаг 2."],
        ["ステップ1：", "ステップ2："], ["ステップ１：", "ステップ２："], ["第一步：", "第二步："], ["1단계:", "2단계:"], ["Hatua 1:", "Hatua 2:"], ["T1:", "T2:"], ["Фаза 2:", "Фаза 2б:"], ["🔧 1.", "🔧 2."],
    ];
    for [one, two] in labels {
        let text = format!(
            "# T\n## Context\n1. Why\n## Changes\n### {one} Dig\n```sh\n# 3. no\n```\n### {two} Sow\n## Verification\n### 1. Look\n"
        );
        assert_steps(&text, &["Dig", "Sow"]);
    }
}

#[test]
fn numbered_headings_only_sort_the_boxes_where_phases_are_made_of_boxes() {
    let seed = "## Phase 2: Seed\n### 2a. Beans\n- [ ] Sow\n- [ ] Water\n### 2b. Peas\n";
    assert_steps(&format!("# T\n## Phase 1: Soil\n- [x] Dig\n{seed}"), &["Dig", "Sow", "Water", "Peas"]);
    assert_steps(&format!("# T\n## Phase 1: Soil\n{seed}"), &["Soil", "Seed"]);
}

#[test]
fn lists_and_tables_under_a_steps_heading_are_steps() {
    for body in [
        "## Steps\n1. **Dig** - deep\n   1. first\n2. **Sow**: early\n",
        "## Tasks\n- Dig\n- Sow\n",
        "## 実装手順\n1. Dig\n2. Sow\n",
        "## Pasos\n1. Dig\n2. Sow\n",
        "## Milestones\n| # | Owner | Task |\n|-|-|-|\n| 1 | Someone | Dig |\n| 2 | Someone | Sow |\n",
        "## Implementation\n### Dig\n### Sow\n",
        "1. Dig\n2. Sow\n",
        "## Summary\n- Grow food\n## Key Changes\n- Dig\n- Sow\n## Test Plan\n- Look\n",
        "## Status\n| Step | State |\n|-|-|\n| Dig | ✅ |\n| Sow | |\n",
        "## Changes\n**Step 1: Dig**\n- deep\n\n**Step 2:** Sow\n",
        "**Steps**\n1. Dig\n2. Sow\n\n**Risks**\n1. Rain\n",
        "## 1. Context\n## 2. Goals\n## 3. Steps\n### 3.1 Dig\n### 3.2 Sow\n## 4. Risks\n",
        "## Phase 1: Soil\n- [ ] Dig\n  - [ ] deep\n### Success criteria\n- [ ] Wet\n## Phase 2: Seed\n- [ ] Sow\n",
        "### Task 1: Dig\n- [ ] **Step 1: Write the test**\n### Task 2: Sow\n",
        "## Progress\n- [x] (2026-01-02 10:00Z) Milestone 1: Dig\n- [ ] Sow\n## Plan of Work\n### Milestone 1: Soil\n",
    ] {
        assert_steps(
            &format!("# T\n\n{body}\n## Files to modify\n1. a.rs\n## Acceptance criteria\n- [ ] It grows\n"),
            &["Dig", "Sow"],
        );
    }
}

#[test]
fn a_closing_to_do_list_is_the_whole_plans() {
    assert_steps(
        "# T\n## Phase 1: Soil\n## Phase 2: Seed\n### To-dos\n- [ ] Dig\n- [ ] Sow\n",
        &["Dig", "Sow"],
    );
}

#[test]
fn the_phases_of_a_design_give_way_to_the_steps() {
    for body in [
        "## Approach\n### Phase 1: Spring\n### Phase 2: Fall\n## Steps\n### Step 1: Dig\n### Step 2: Sow\n",
        "## 1. Beds\n## 2. The pump\n### Phase 1: Draw\n### Phase 2: Spray\n## 3. Work order\n1. Dig\n2. Sow\n",
        "## 1. The site\n## 2. Rollout\n### Phase 1: Dig\n### Phase 2: Sow\n",
        "## Phase 1: Soil\n### Tasks\n#### Task 1: Dig\n## Phase 2: Sow\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["Dig", "Sow"]);
    }
    let one_series = "# T\n## So far\n### Phase 1: Dig\n## Open tasks\n### Phase 2: Sow\n### Phase 3: Reap\n";
    assert_steps(one_series, &["Dig", "Sow", "Reap"]);
    assert_steps("# T\n## Solution\n### Architecture\n### Beds\n### Paths\n### Decisions\n", &[]);
}

#[test]
fn steps_are_found_wherever_they_are_filed() {
    for body in [
        "## P0: Now\n### 1. Dig\n## P1: Soon\n### 2. Sow\n",
        "1. [x] Dig\n2. Sow\n",
        "## Task boundaries\n1. No pond\n2. No shed\n## Steps and verification\n1. Dig\n2. Sow\n",
        "## 1. Bustani\n## Kazi (Action Items)\n1. Dig\n2. Sow\n",
        "## Phase 1: Soil\n**Goal**: loose soil\n- [ ] Dig\n- [ ] Sow\n",
        "## Day 1–2 — Dig\n## Day 3 — Sow\n",
        "## Completed\n### Phase 1: Dig\n## Next steps\n### Phase 2: Sow\n",
        "## A. Soil\n### 1. Dig\n## B. Seed\n### 1. Sow\n",
        "## Analysis\n### 1. Too dry\n### Fix plan\n#### Fix 1: Dig\n#### Fix 2: Sow\n",
        "## Completed steps\n- [x] Dig\n## Next steps\n- [ ] Sow\n## Future work\n- [ ] Pond\n",
        "## Steps\n- [x] Dig\n- [ ] Sow\n## Next steps\n- [ ] Pond\n",
        "## Tasks\n### Phase 1: Soil\n- [ ] Dig\n### Checkpoint: Soil\n- [ ] Loose\n### Phase 2: Seed\n- [ ] Sow\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["Dig", "Sow"]);
    }
}

#[test]
fn of_several_runs_the_one_that_is_the_work_is_taken() {
    for body in [
        "## Phase 1: Dig\n## Phase 2: Sow\n## Report\n## Phase 2 — finished late\n",
        "## Findings\n### 1. Dry\n### 2. Shaded\n## Plan\n### A. Dig\n### B. Sow\n",
        "## Changes\n### 1. Dig\n### 2. Sow\n## The bed\n### Section 1: North\n### Section 2: South\n",
        "## Public interface changes\n- A gate\n- A path\n## Key changes\n- Dig\n- Sow\n",
        "## Task list\n1. Dig\n2. Sow\n### Size check\n- [x] One afternoon\n",
        "## Steps\n- [ ] Dig\n- [ ] Sow\n## Closing checklist\n- [ ] Tools put away\n",
        "## Key changes\n- Add a bed\n- Add beans\n## Order\n- Step 1: Dig\n- Step 2: Sow\n",
        "## Scope\n- The bed\n- The beans\n## Key changes\n- Dig\n- Sow\n",
        "## Tier 1: Dry\n## Tier 2: Bare\n## Remedy\n### Fix 1: Dig\n### Fix 2: Sow\n",
        "## v1 Implementation\n### 1. Dig\n### 2. Sow\n## v2 Ideas\n",
        "## Architecture\n### A. Dig\nAdd sand.\n### B. Sow\nAdd beans.\n",
        "## 1. Dig\n## 2. Sow\n## 3. Acceptance criteria\n## 4. Files touched\n## 5. Out of scope\n",
        "## Steps\n1. Dig\n2. Sow\n3. No changes needed to the shed\n",
        "## Scope\n### 1. Dig\n### 2. Sow\n## Do not implement in this task\n- Add a pond\n- Add a shed\n",
        "## Escopo\n### 1. Dig\n### 2. Sow\n## NÃO implementar nesta task\n- Criar um lago\n- Criar um galpão\n",
        "## Context\n## Section 1 — Dig\n## Section 2 — Sow\n",
        "## Fix 1: Dig\n## Extra 2: Sow\n## Extra 3: No changes to the shed\n",
        "## Step 1: Dig\n## Step 2: Sow\n## Order\n| Step | File |\n|-|-|\n| 1 | `bed.rs` |\n| 2 | `seed.rs` |\n",
        "## Files to create\n1. **Dig**: in `bed.rs`\n   - deep\n2. **Sow**: in `seed.rs`\n   - early\n",
        "## Sign-up steps\n1. Knock\n2. Enter\n## Build order\n1. Dig\n2. Sow\n",
        "## How a step runs\n1. Read it\n2. Show it\n## Build order\n1. Dig\n2. Sow\n",
        "## Chunks\n**Chunk 1: Dig**\n\nDeep.\n## Verification\n## Chunk 2: Sow\n",
        "## Front\n### 1. Dig\n## Back\n### 1. Sow\n",
        "## Scope\n1. Dig\n2. Sow\n## Out of scope\n1. A pond\n2. A shed\n",
        "## Changes\n1. **Dig**\n- Add sand\n- Keep worms\n2. **Sow**\n- Add beans\n- Keep rows\n",
        "## Order\nFollowing the usual convention:\n\n| Step | Bed |\n|-|-|\n| 1 | Dig |\n| 2 | Sow |\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["Dig", "Sow"]);
    }
}

#[test]
fn a_series_keeps_its_steps_and_sheds_its_asides() {
    for aside in [
        "What not to change",
        "Key files",
        "What not to build",
        "Design decisions",
        "Known limits",
        "Что не меняем",
        "运行方式",
        "Why not a pond",
        "No `shed.rs` changes",
        "The shed (no changes)",
        "The shed — no action needed",
    ] {
        assert_steps(&format!("# T\n## Changes\n### 1. Dig\n### 2. Sow\n### 3. {aside}\n"), &["Dig", "Sow"]);
    }
    assert_steps("# T\n## 1. Dig\n## 2. File labels\n## 3. Sow\n", &["Dig", "File labels", "Sow"]);
    assert_steps("# T\n## Task 1: Dig\n## Task 2: Final acceptance\n", &["Dig", "Final acceptance"]);
    assert_steps(
        "# T\n## 1. Dig\n## 2. Order API (`a.rs`, `order.rs`)\n## 3. Sow\n",
        &["Dig", "Order API (`a.rs`, `order.rs`)", "Sow"],
    );
    assert_steps("# T\n## F1 — Root cause\n## F2 — Sow\n", &["Root cause", "Sow"]);
    assert_steps("# T\n## Steps\n9. Dig\n10. Sow\n   1. early\n", &["Dig", "Sow"]);
    assert_steps("# T\n## Notes\nLater.\n## S3 bucket\n", &[]);
}

#[test]
fn a_series_takes_in_the_work_around_it() {
    for body in [
        "## Changes\n### 1. Dig\n### 2. Sow\n### Add mulch\n### Soil types\n",
        "## Beds\n### 1. Dig\n### 2. Sow\n## Tests\n### 3. Add mulch\n## Out of scope\n### 4. Pond\n",
        "## Area 1: Soil\n### 1. Dig\n### 2. Sow\n## Area 2: Cover\n### 3. Add mulch\n",
        "## Steps\n1. Dig\n2. Sow\n## Verification\n1. Look\n## After the rain\n3. Add mulch\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["Dig", "Sow", "Add mulch"]);
    }
    assert_steps("# T\n## 1. Dig\n## 2. Sow\n## Clean up\n## Seed format\n", &["Dig", "Sow", "Clean up"]);
    assert_steps("# T\n## Changes\n### Dig\n### Sow\n### Tests\n", &["Dig", "Sow", "Tests"]);
}

#[test]
fn numbers_that_count_chapters_count_no_steps() {
    for body in [
        "## 1. The site\n## 2. Constraints\n## 3. Paths\n## 4. Schedule\n- Week 1: Dig\n- Week 2: Sow\n",
        "## 1. Dig\n## 2. Sow\n## 3. Verification\n",
        "## 1. Dig\n## 2. Sow\n## 3. QA checklist\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["Dig", "Sow"]);
    }
}

#[test]
fn orders_are_heard_wherever_a_language_puts_the_verb() {
    for orders in [
        ["Crear el bancal", "Añadir arena"],
        ["Beet anlegen", "Sand ergänzen"],
        ["花壇を作成", "川の砂を追加"],
        ["新建一个花坛", "添加一些沙子"],
    ] {
        assert_steps(
            &format!("# T\n## Soil\n1. {}\n2. {}\n## Sun\n1. East\n2. West\n", orders[0], orders[1]),
            &orders,
        );
    }
}

#[test]
fn phases_are_cut_into_parts_only_if_all_have_parts() {
    let soil = "# T\n## Phase 1: Soil\n### 1.1 Dig\n### 1.2 Rake\n## Phase 2: Seed\n";
    assert_steps(soil, &["Soil", "Seed"]);
    assert_steps(&format!("{soil}### 2.1 Sow\n"), &["Dig", "Rake", "Sow"]);
    assert_steps(&soil.replace("### ", "### Step "), &["Dig", "Rake", "Seed"]);
    assert_steps(
        &format!("{}## Phase 3: Crop\n", soil.replace("### ", "### Step ")),
        &["Soil", "Seed", "Crop"],
    );
    let boxes = "# T\n## Phase 1: Soil\n### 1a. North\n- [ ] Dig\n## Phase 2: Seed\n### 2a. Beans\n- [ ] Sow\n## Phase 3: Crop\n- [ ] Reap\n";
    assert_steps(boxes, &["Dig", "Sow", "Reap"]);
}

#[test]
fn changes_that_are_named_by_their_files_are_steps() {
    for body in [
        "## Files\n### `bed.rs`\nAdd a spade.\n### `seed.rs`\nAdd beans.\n",
        "## Changes\n**`bed.rs`**\n- Add a spade\n\n**`seed.rs`**\n- Add beans\n",
        "## Context\nIt is bare.\n### 1. `bed.rs`\n### 2. `seed.rs`\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["`bed.rs`", "`seed.rs`"]);
    }
    assert_steps("# T\n## Changes\n1. `bed.rs`\n2. `seed.rs`\n", &[]);
}

#[test]
fn chapters_that_each_name_a_file_are_steps_where_nothing_else_is() {
    let (bed, seed) = ("Loosen `bed.rs`.", "Fill `seeds/`.");
    for body in [
        format!("## Bed\n{bed}\n## Seed\n{seed}\n## Verification\n## Journal\n"),
        format!("## Wireframe\n## Bed\n{bed}\n## Seed\n{seed}\n## Error handling\nLog it.\n"),
        format!("## Design\n### Bed\n{bed}\n### Seed\n{seed}\n"),
        format!("## Behaviour\n### Bed\n{bed}\n### Seed\n{seed}\n"),
    ] {
        assert_steps(&format!("# T\n## Context\n{body}"), &["Bed", "Seed"]);
    }
    assert_steps(
        &format!("# T\n## Context\n## Shed\n{bed}\n## Plot\n### Bed\n{bed}\n### Seed\n{seed}\n"),
        &["Shed", "Plot"],
    );
    assert_steps(
        "# T\n## Bed changes\n- Add sand to `bed.rs`\n- Add worms\n## Seed changes\n- Add beans to `seed.rs`\n",
        &["Bed changes", "Seed changes"],
    );
    assert_steps(
        &format!("# T\n## Context\n## Bed\n{bed}\n## Sun\nEast.\n## Rain\nRare.\n## Verification\n"),
        &[],
    );
    assert_steps(&format!("# T\n## Current behaviour\n### Bed\n{bed}\n### Seed\n{seed}\n"), &[]);
}

#[test]
fn numbers_that_run_on_through_plain_chapters_are_the_steps() {
    assert_steps(
        "# T\n## Bed\n1. **Dig**: `bed.rs`\n2. **Rake**: `bed.rs`\n## Seed\n3. **Sow**: `seed.rs`\n4. **Water**: `can.rs`\n",
        &["Dig", "Rake", "Sow", "Water"],
    );
}

#[test]
fn a_file_that_is_said_to_need_no_change_is_no_step() {
    let headings =
        |said| format!("# T\n## Changes\n### `aa.rs`\nAdd it.\n### `bb.rs`\n{said}\n### `cc.rs`\nAdd it.\n");
    assert_steps(&headings("**No change required.** It has it."), &["`aa.rs`", "`cc.rs`"]);
    assert_steps(&headings("No changes to its API. Add a cache."), &["`aa.rs`", "`bb.rs`", "`cc.rs`"]);
    for mark in ["", "- ", "1. "] {
        assert_steps(
            &format!(
                "# T\n## Changes\n{mark}**`aa.rs`** — add it\n\n{mark}**`bb.rs`** — unchanged. It has it.\n\n{mark}**`cc.rs`** — add it\n"
            ),
            &["`aa.rs`", "`cc.rs`"],
        );
    }
}

#[test]
fn a_plan_without_chapters_may_be_a_few_words_and_a_list() {
    let opening = "# T\n\nThe bed is too dry for beans.\n\n";
    assert_steps(&format!("{opening}- Add sand\n- Add worms\n"), &["Add sand", "Add worms"]);
    assert_steps(&format!("{opening}- Owner: the club\n- Size: small\n"), &[]);
}

#[test]
fn a_word_in_a_name_makes_no_aside() {
    for (one, two) in [("1. ", "2. "), ("", "")] {
        for name in [".env.example", "Known pests", "i18n — labels", "E2E: harvest"] {
            assert_steps(
                &format!("# T\n## Changes\n### {one}{name}\n### {two}Sow `a.rs`\n"),
                &[name, "Sow `a.rs`"],
            );
        }
    }
    assert_steps(
        "# T\n## Context\n## 1. Dependencies\n## 2. Dig\n## 3. Sow\n",
        &["Dependencies", "Dig", "Sow"],
    );
    assert_steps(
        "# T\n## Batch 1: Dig\n## Batch 2: Future beds\n## Batch 3: Future work\n",
        &["Dig", "Future beds"],
    );
    assert_steps(
        "# T\n## 1. Dig\n## 2. Rows (z-order)\n## 3. Layout: paths\n## 4. Sow\n",
        &["Dig", "Rows (z-order)", "Layout: paths", "Sow"],
    );
    assert_steps(
        "# T\n## Changes\n### `a.rs`\n### `b.rs`\n### Existing tools to reuse\n",
        &["`a.rs`", "`b.rs`"],
    );
}

#[test]
fn labelled_items_are_followed_through_the_plan() {
    for body in [
        "## Steps\n- [ ] Step 1: Dig\n## Risks\n- [ ] Rain\n## Impact\n- [ ] Step 2: Sow\n",
        "## Steps\n1. Phase 1: Soil\n2. Dig\n3. Phase 2: Seed\n4. Sow\n",
        "## Steps\n1. Phase 1: Dig\n2. Phase 2: Sow\n",
    ] {
        assert_steps(&format!("# T\n{body}"), &["Dig", "Sow"]);
    }
}

#[test]
fn other_lists_are_not() {
    let text = "# T\n## Goal\n1. A\n2. B\n## Options\n### Option 1: X\n### Option 2: Y\n## Steps to reproduce\n1. A\n2. B\n\
        ## Fix\nOne line.\n```\n## Steps\n1. A\n```\n## Verification steps\n1. A\n2. B\n";
    assert_steps(text, &[]);
    assert_steps("# T\n## Fix\nOne line. It is safe because:\n1. It rains a lot\n2. Beans are hardy\n", &[]);
    assert_steps("# T\n## Lookup order\n1. The shed\n2. The porch\n", &[]);
}

#[test]
fn a_colon_in_a_to_do_needs_no_quotes() {
    assert_steps(
        "---\ntodos:\n  - content: Dig: \"deep\"\n  - content: Sow\n---\n",
        &["Dig: \"deep\"", "Sow"],
    );
}

#[test]
fn to_dos_may_stand_in_stages_of_the_front_matter() {
    let steps =
        read("---\nstages:\n  - title: Soil\n    todos:\n      - content: Dig\n---\n## 1. Rake\n## 2. Sow\n")
            .steps;
    assert_eq!(
        steps.iter().map(|step| (&*step.title, &*step.section, step.line)).collect::<Vec<_>>(),
        [("Dig", "Soil", 5)]
    );
}

#[test]
fn front_matter_to_dos_win_over_the_body() {
    let text = "---\nname: Garden\ntodos:\n  - id: dig\n    content: \"Dig: deep\"\n    status: completed\n  - id: sow\n    content: Sow\n    \
        status: in_progress\n    dependencies:\n      - dig\n---\n## 1. Soil\n## 2. Seed\n";
    let reading = read(text);
    let steps: Vec<_> = reading
        .steps
        .iter()
        .map(|step| (&*step.title, step.line, step.status, &step.depends_on[..]))
        .collect();
    assert_eq!(steps, [("Dig: deep", 5, Status::Done, &[][..]), ("Sow", 8, Status::InProgress, &[0][..])]);
    assert_eq!(reading.title, "Garden");
}

#[test]
fn done_marks_are_no_part_of_a_title() {
    for heading in [
        "1. Dig ✅ DONE",
        "✅ 1. Dig",
        "1. Dig (done)",
        "[x] 1. Dig",
        "~~1. Dig~~",
        "1. Dig — Complete",
        "1. Dig\n**Status:** done",
    ] {
        let step = read(&format!("# T\n## Steps\n### {heading}\n### 2. Sow\n")).steps.remove(0);
        assert_eq!((&*step.title, step.status), ("Dig", Status::Done), "{heading}");
    }
}

#[test]
fn dependencies_are_read_from_the_wording() {
    let cases: [(&str, &[usize]); 12] = [
        ("Depends on step 2.", &[1]),
        ("**Depends on:** 1, 3", &[0, 2]),
        ("Requires Steps 1 and 2", &[0, 1]),
        ("Blocked by steps 1-3", &[0, 1, 2]),
        ("Do this after Task 3", &[2]),
        ("ステップ1に依存", &[0]),
        ("依赖步骤2", &[1]),
        ("依赖第二步", &[1]),
        ("ステップ３に依存", &[2]),
        ("Requires 2 new tables", &[]),
        ("Does not depend on step 1", &[]),
        ("Required by step 1", &[]),
    ];
    for (wording, expected) in cases {
        let steps =
            read(&format!("# T\n## Steps\n### 1. A1 x\n### 2. Bb\n### 3. Cc\n### 4. Dd\n{wording}\n")).steps;
        assert_eq!(steps[3].depends_on, expected, "{wording}");
    }
    let phases =
        "# T\n## Phase 1: A\n### 1.1 Aa\n### 1.2 Bb\n## Phase 2: B\nDepends on Phase 1.\n### 2.1 Cc\n";
    assert_eq!(read(phases).steps[2].depends_on, [0, 1]);
}

#[test]
fn any_text_is_read_without_a_panic() {
    let pieces = [
        "\n",
        "\n",
        "\n\n",
        "# ",
        "## ",
        "### ",
        "- ",
        "1. ",
        "  ",
        "[x] ",
        "**",
        "~~",
        "`",
        "```",
        "|",
        "|-|\n",
        "> ",
        "---",
        "Step ",
        "Steps",
        "Phase ",
        "1",
        "2.",
        "A",
        "é",
        "第",
        "一",
        "步",
        "：",
        ":",
        "(",
        ")",
        "✅",
        "—",
        "depends on ",
        "todos:",
        "<br>",
        "\t",
        "İ",
        "\r",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..60)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert!(
            read(&text).steps.iter().all(|step| (1..=text.lines().count()).contains(&step.line)),
            "{text:?}"
        );
    }
}
