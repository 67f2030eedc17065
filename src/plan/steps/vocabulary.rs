//! What plans call their sections and steps, in the languages that they are mostly written in.
//!
//! Shape finds steps in any language. These words only tell a list of steps from a list of something else.
//! Each is matched at the start of a word, or as a whole word if it ends in a full stop.

pub const CHECKS: &str = "\
    verif|vérif|validat|validac|validaç|validier|acceptance|success|criteri|critèr|definition of done|\
    done when|test plan|test case|test strateg|test scenario|test coverage|test matrix|testing|tests.|\
    how to test|manual test|qa.|smoke|expected|checkpoint|quality gate|review checklist|self review|\
    überprüf|prüfung|abnahme|akzeptanz|testplan|prueba|testes.|weryfik|kiểm tra|doğrula|comprobac|validar.|\
    recette.|\
    верифик|провер|тестирован|критери|\
    検証|確認|テスト|完了条件|受け入れ|受入|成功|验证|驗證|验收|驗收|测试|測試|完了の目安|完了基準|\
    검증|테스트|확인|완료 조건|완료 기준";
pub const VERIFICATION: &str = "verifi|vérifi|überprüf|проверка|検証|验证|驗證|验收|검증";
pub const BACKGROUND: &str = "\
    breaking|context|background|overview|summary|goal|objective|purpose|motivation|problem|root cause|\
    cause.|current|existing|analysis|finding|diagnos|investigation|research|requirement|constraint|\
    assumption|prerequisite|precondition|do not|don t|risk|question|rationale|why.|alternativ|option|trade|\
    consideration|note.|notes.|reference|resource|example|template|usage|edge case|rollback|recovery|\
    benefit|impact|principle|rule|convention|glossary|appendix|contents|reproduc|repro.|flow.|behavio|\
    surprises|outcome|lessons|dependencies|estimate|metrics|troubleshoot|changelog|change log|revision|\
    tl dr|getting started|gotcha|pitfall|limitation|tech stack|read first|terms.|reuse|reusab|recherche|\
    evidence|symptom|invariant|guardrail|done criteria|careful|triage|rejected|related|kontext|hintergrund|\
    ziel|überblick|übersicht|zusammenfassung|ausgangs|risik|entscheidung|hinweis|offene fragen|abgrenzung|\
    objetivo|objectif|obiettiv|resumen|résumé|resumo|riesgo|risque|risco|rischi|decisi|décisi|decisõ|notas.|\
    contesto|causa.|ursache|estado actual|situaç|análisis|análise|supuestos|reutiliz|diagnóstico|bối cảnh|\
    mục tiêu|hallazgo|achados|constat|erkenntnis|s happening|where it is used|regras|reglas|règles|\
    fonctionnement|funcionamiento|strengths|drawback|unresolved|scorecard|measurements|vocabulary|\
    where we stand|conclusion|how i looked|inventory|how it|how they|what i tried|what i checked|\
    what i found|what happens|what goes wrong|what we know|to expect|candidates|hypothes|hipótes|\
    observation|noticed|semantics|algorithm|lifecycle|journey|walkthrough|a note|considered|verdict|befund|\
    fehlerbild|verhalten|comportement|comportamento|comportamiento|parcours|flujo|fluxo|\
    what this demonstrates|what this enables|what it does|test design|target state|terminology|caveat|\
    insight|consequence|vision|compatibility|diagram|technology stack|dependency graph|bottom line|\
    wireframe|mockup|key paths|definitions.|upstream|\
    what exists|considerações|problème|symptôme|état actuel|contrainte|dépendances|dependencias|perguntas|\
    причин|анализ|текущ|допущен|контекст|цел|проблем|обзор|риск|решения.|вопрос|требован|ограничен|почему|\
    правила|поведение|диагноз|зависимости|примечан|откат|ожидаем|ситуация|\
    既存|现有|复用|背景|概要|目的|ゴール|目標|目标|問題|问题|課題|原因|現状|现状|現況|要件|需求|前提|制約|\
    约束|リスク|风险|風險|注意|備考|备注|参考|參考|決定|决策|フロー|判断|待确认|诊断|診断|结论|結論|补足|\
    補足|概述|技术栈|前置|限制|边界|邊界|原则|原則|分析|調査|影響|影响|流れ|发现|わかったこと|排查|検討|\
    再現|复现|规则|規則|流程|算法|仕様|経緯|互換性|工作量|预期|依赖.|\
    기존|분석|배경|개요|목표|목적|문제|원인|현황|현재|요구|리스크|위험|주의|참고|결정|요약|발견|흐름|규칙|\
    재현|컨텍스트|현상|의존성";
pub const DESIGN: &str = "\
    architec|architekt|arquitect|arquitet|page structure|sections.|layout.|архитектур|アーキテクチャ|架构|\
    架構|아키텍처";
/// Chapters that say what is to be built.
pub const SPECIFICATION: &str = "\
    design.|behavio|requirements|specification|entwurf|verhalten|anforderungen|diseño|comportam|requisitos|\
    conception|comportement|дизайн|поведение|требования|設計|设计|仕様|要件|需求|설계|요구";
/// What is there before the work starts.
pub const AS_IT_IS: &str = "\
    current|existing|reuse|aktuell|bestehend|actual|atual|existente|actuel|текущ|существ|既存|現状|现有|\
    现状|当前|复用|기존|현재";
/// Sides of a whole design.
pub const ASPECTS: &str = "\
    error handling|structure.|status.|rollout|performance|security|concurrency|fehlerbehandlung|struktur|\
    manejo de errores|estructura|estrutura|tratamento de erro|gestion des erreurs|обработка ошибок|\
    структура|エラーハンドリング|エラー処理|構成|错误处理|结构|에러 처리|구조";
/// Before "changes" or "steps", these mean the plan's own, and all of them.
pub const OVERALL: &str = "\
    key.|implementation|proposed|code.|required|planned|main.|core.|specific|detail|concrete|exact|summary|\
    file.|files.|needed|recommended|minimal|make.|made.|what.|plan.|list.|set.|technical|\
    suggested|remaining|deliver|develop|rollout|action|high level|complete|outstanding|ordered|next.|deploy|\
    setup|tdd.|dependency";
pub const SUMMARY: &str = "overview|summary|übersicht|zusammenfassung|resumen|resumo|résumé|概要";
/// Chapters that may as well be steps.
pub const OFTEN_WORK: &str = "\
    tests.|template|validation|dependencies|examples|dependencias|dépendances|зависимости|依赖|依存|의존성";
/// Work that the plan leaves alone.
pub const NOT_WORK: &str = "\
    not chang|not to.|not touch|out of this|not included|excluded|not modif|\
    not doing|won t change|won t do|no change|no code change|unchanged|untouched|what stays|stays the same|\
    out of scope|not in scope|non goal|nicht geändert|keine änderung|unverändert|nicht im scope|sin cambios|\
    no cambia|no se toca|fuera de alcance|sem alteraç|não muda|fora de escopo|fora do escopo|inchangé|\
    ne change pas|hors périmètre|won t fix|wontfix|left as they|will not|left as it|\
    not create|not do.|leave alone|left alone|left as is|stays as is|\
    not implement|no implement|não implement|not in this|no additional|\
    must not have|nicht anfassen|nicht gemacht|no tocar|não há|não alterar|pas fait|ne pas toucher|\
    не меня|не трога|вне скоуп|не входит|без изменений|\
    スコープ外|范围外|非目标|変更しない|変更不要|変更なし|対象外|やらない|不改动|不修改|不变|不做|无需修改|\
    不在本|不包含|不涉及|本次不|見送り|先送り|\
    범위 외|범위 밖|변경하지 않|변경 없|수정하지 않|적용하지 않";
/// Anywhere in a title that gives no order, these take back the work that it names.
pub const NEEDLESS: &str = "\
    no extra changes|no action needed|no action required|kein handlungsbedarf|対応不要|変更不要|无需修改|\
    无需改动|不采用|변경 불필요|tidak perlu";
/// So do these, as a whole remark in brackets.
pub const SET_ASIDE: &str = "no action|no change|no changes|unchanged|future|later|deferred|out of scope";
/// And these, as the first sentence that is said of a file.
pub const UNCHANGED: &str = "\
    unchanged|untouched|no change|no changes|no change needed|no changes needed|no change required|\
    no changes required|unverändert|keine änderung|keine änderungen|sin cambios|inchangé|sem alterações|\
    без изменений|変更なし|変更不要|无需修改|변경 없음";
/// What the unnumbered steps around a series open with.
pub const FRAMES: &str = "\
    prep.|preparat|final step|final wave|final phase|finally.|last step|also.|cleanup.|clean up.|\
    vorbereitung|aufräumen|preparación|limpieza|préparation|подготовка|сначала|准备工作|收尾|事前準備|\
    仕上げ|사전 준비|마무리";
/// Chapters that are often numbered along with the steps.
pub const ASIDES: &str = "\
    key files|critical files|files summary|file summary|files to|files changed|affected files|how to run|\
    how to verify|how to test|how it works|risks.|open questions|known issue|\
    known limit|known risk|known gap|known trade|side effects|acceptance|\
    success criteria|usage example|example usage|flow summary|summary diagram|route summary|\
    scope boundaries|future work|future improv|future enhanc|future consider|future exten|future phase|\
    future idea|future direction|what this enables|current state|current behavio|what exists|\
    situación actual|design notes|design decision|key decision|key design|\
    implementation notes|key points|expected result|expected outcome|\
    что уже есть|关键设计|设计决策|关键决策|設計判断|\
    関連ファイル|対象ファイル|検証方法|確認方法|注意点|关键文件|涉及文件|文件清单|运行方式|验证方式|\
    验证方法|验证范围|注意事项|总览|补充说明|現状.|现状.|设计要点|技术要点|注意事項|期待される|参照.|\
    预期效果|\
    검증 방법|주의사항|참고 사항|기대 효과|흐름 요약";
pub const LATER: &str = "\
    next step|future|follow up|followup|later.|deferred|optional follow|post implement|nächste schritte|\
    próximos pasos|próximos passos|prochaines étapes|今後|将来|次の|后续|後續|下一步|향후|다음 단계";
pub const FILES: &str = "file.|files.|datei|archivo|arquivo|fichier|файл|ファイル|文件|檔案|파일";
pub const STEPS: &str = "\
    step|task|todo|to do|progress|milestone|phases|checklist|action item|action plan|work item|work plan|\
    breakdown|order.|sequence|sequencing|roadmap|execution|schritt|aufgabe|reihenfolge|\
    umsetzungsreihenfolge|umsetzungsschritt|arbeitsschritt|vorgehen|paso|passo|passi|tarea|tarefa|étape|\
    etapa|tâche|fases|orden.|ordem|ordre|stappen|kroki|zadania|adım|các bước|langkah|backlog|increments|\
    schedule.|fahrplan|arbeitspaket|zeitplan|cronograma|harmonogram|découpage|slices|phased|stages.|\
    chunks|commits.|切片|phase order|implementation priorit|development priorit|\
    实施优先|开发优先|개발 우선|구현 우선|\
    шаг|задач|этап|порядок|крок|график|цикл|\
    手順|ステップ|タスク|作業|順序|実装順|マイルストーン|進捗|步骤|步驟|任务|任務|顺序|待办|里程碑|路线图|\
    路線圖|ロードマップ|排期|スケジュール|フェーズ.|阶段拆|進め方|\
    로드맵|단계|작업|순서|할 일|일정";
/// Beside one of [`STEPS`], these speak of the steps without listing them.
pub const ABOUT_STEPS: &str = "\
    reproduc|note.|notes.|boundar|principle|page order|section order|boot.|startup|shutdown|deletion|retry|\
    flow.|graph.|resolution|precedence|lookup|sort.|load.|render|fallback|再現|复现|边界|邊界|原则|原則|\
    启动|優先順|优先顺";
pub const WORK: &str = "\
    change|implement|implément|plan|approach|solution|fix|deliverable|work.|proposal|proposed|edits.|\
    strategy|refactor|migration|what to|scope.|alcance|escopo|périmètre|umfang|änderung|umsetzung|lösung|\
    ansatz|anpassung|enfoque|abordagem|approche|approccio|correç|correcc|correctif|mudanca|alterac|aanpak|\
    rozwiązanie|wdrożeni|perubahan|thay đổi|değişiklik|uygulama|cambio|soluci|soluç|mudança|alteraç|modific|\
    wijziging|zmiany|triển khai|to build|to author|corrective|engineering.|remed|i will.|i ll|we ll|will do|\
    interventi|arreglo|maßnahme|zu tun|à faire|roteiro|what needs to|needs to happen|recommended action|\
    o que fazer|que hacer|qué hacer|correction|acciones recomend|ações recomend|yang perlu|\
    подход|правки|что дела|что будет сдел|зміни|реалізац|изменен|реализац|план|решение|ход работ|что нужно|\
    что меня|\
    スコープ|范围|アプローチ|改修|改造|调整|変更|実装|修正|計画|対応|成果物|解決|方針|实现|實作|實現|实施|\
    實施|修复|修復|修改|改动|变更|方案|计划|計畫|施工|落地|进行|\
    범위|접근|해결|방안|구현|변경|수정|계획|진행 방|개선";

/// Words before a number, as in `Step 2`.
pub const STEP_LABELS: &str = "\
    step|task|todo|commit|pr.|fix.|change.|action.|edit.|schritt|aufgabe|paso|passo|tarea|tarefa|étape|\
    tâche|stap.|krok|adım|bước|langkah|шаг|задача|крок|修正|修改|变更|改动|ステップ|手順|タスク|步|任务|\
    任務|단계|작업";
pub const GROUP_LABELS: &str = "\
    phase|part|stage|milestone|week|day.|hour.|sprint|wave|batch|track|chunk|slice|workstream|iteration|\
    fase|faza|etap|teil|meilenstein|giai|lot.|tier.|round.|cycle|этап|фаза|часть|цикл|フェーズ|段階|阶段|\
    階段|部分|페이즈";
pub const OTHER_LABELS: &str = "\
    section|category|finding|option|alternativ|approach|variant|test|scenario|case.|use case|example|risk|\
    question|q.|decision|requirement|req.|figure|table|appendix|opci|opç|вариант|案|方案|选项|テスト|\
    ケース|例|옵션";

pub const DEPENDENCIES: &str = "\
    depend|dépend|require|blocked|after|needs|prereq|once|hängt|abhängig|nach.|benötigt|después|après|após|\
    requiere|requer|nécessite|зависит|зависимост|после|依存|依赖|依賴|前提|前置|의존|선행";
pub const DONE: &str = "\
    done.|complete.|completed.|finished.|erledigt.|fertig.|hecho.|completado.|terminé.|concluído.|готово.|\
    完了.|完成.|已完成.|済.|완료.";
pub const CHANGES: &str = "\
    changes.|änderungen|cambios|mudanças|alterações|modifications|modifiche|zmiany|wijzigingen|değişiklik|\
    perubahan|thay đổi|изменения|変更内容|変更点|改动|修正内容|主な変更|修改内容|主要修改|关键修改|变更内容|\
    关键变更|主要变更|變更|변경 사항|변경사항|변경 내용|주요 변경";
pub const SEQUENCE: &str = "\
    order.|ordering|sequenc|phased|waves|reihenfolge|orden.|ordem|ordre|порядок|順序|実装順|顺序|순서";
pub const IMPLEMENTATION: &str = "implement|implément|umsetzung|реализац|実装|实现|實作|實現|实施|實施|구현";
pub const TITLE_COLUMNS: &str = "\
    task|step|action|work|title|what|descri|change|item|aufgabe|schritt|tarea|tâche|tarefa|задача|タスク|\
    作業|内容|任务|작업|내용";
/// What may stand before the verb.
pub const TURNS: &str = "first.|then.|next.|finally.|also.|optionally.";
/// The verbs that steps mostly open with.
pub const ORDERS: &str = "\
    add.|create.|implement.|update.|fix.|remove.|delete.|refactor.|configure.|write.|move.|rename.|replace.|\
    extract.|build.|upgrade.|support.|use.|keep.|change.|define.|expose.|register.|run.|document.|wire.|\
    migrate.|modify.|extend.|install.|set.|make.|introduce.|convert.|repair.|drop.|pass.|switch.|port.|\
    seed.|show.|render.|return.|store.|call.|apply.|adjust.|bump.|copy.|commit.|import.|export.|load.|read.|\
    test.|verify.|rework.|restore.|swap.|unify.|consolidate.|scaffold.|initialize.|strip.|stop.|persist.|\
    enable.|disable.|integrate.|rewrite.|simplify.|split.|merge.|clean.|improve.|ensure.|handle.|generate.|\
    deploy.|insert.|append.|inject.|wrap.|guard.|hide.|limit.|reduce.|increase.|raise.|expand.|narrow.|\
    tighten.|harden.|normalize.|centralize.|align.|adapt.|adopt.|connect.|thread.|forward.|emit.|send.|\
    fetch.|compute.|parse.|validate.|detect.|allow.|prevent.|rebuild.|regenerate.|redesign.|restructure.|\
    reorder.|relocate.|retire.|deprecate.|revert.|backfill.|publish.|prepare.|edit.|give.|put.|turn.|\
    agregar.|añadir.|crear.|actualizar.|eliminar.|modificar.|implementar.|reemplazar.|cambiar.|mover.|\
    adicionar.|criar.|atualizar.|remover.|corrigir.|substituir.|alterar.|ajustar.|ajouter.|créer.|modifier.|\
    supprimer.|remplacer.|corriger.|mettre.|\
    добавить.|создать.|обновить.|удалить.|заменить.|исправить.|изменить.|реализовать.|сделать.|убрать.|\
    вынести.";
/// Chinese sets no space after them.
pub const OPENING_ORDERS: &str = "新增|新建|添加|增加|创建|建立|删除|刪除|移除|替换|重写|更新|修复";
/// German, Japanese and Korean end on the verb.
pub const CLOSING_ORDERS: &str = "\
    erstellen|anlegen|umstellen|einbauen|auslagern|installieren|umbenennen|hinzufügen|ergänzen|erweitern|\
    anpassen|aktualisieren|entfernen|ersetzen|追加|作成|削除|更新|置換|拡張|を修正|を変更|を実装|추가|생성|\
    삭제|제거|교체|업데이트";
