#include "gate/code.h"

#include "base/file.h"
#include "base/private.h"
#include "gate/places.h"
#include "lang/backends/process.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static const char code_names[] =
    " *.sh *.bash *.zsh *.ksh *.csh *.fish *.ps1 *.psm1 *.bat *.cmd *.command *.vbs *.awk *.sed"
    " *.jq *.py *.pyw *.pyi *.pyx *.pyc *.pyd *.pyz *.pth *.pkl *.pickle *.ipynb *.js *.mjs *.cjs"
    " *.jsx *.ts *.mts *.cts *.tsx *.vue *.svelte *.coffee *.rb *.erb *.rake *.ru *.pl *.pm *.php"
    " *.phtml *.phar *.lua *.tcl *.r *.rmd *.jl *.sql *.c *.h *.cc *.cpp *.cxx *.hh *.hpp *.cu *.m"
    " *.mm *.s *.asm *.f90 *.go *.rs *.zig *.nim *.swift *.java *.kt *.kts *.scala *.groovy *.clj"
    " *.cs *.fs *.vb *.dart *.ex *.exs *.erl *.hs *.ml *.el *.lisp *.scm *.vim *.sol *.cgi *.jsp"
    " *.asp *.aspx *.wsgi *.j2 *.jinja *.proto *.so *.dylib *.dll *.exe *.o *.a *.ko *.node *.wasm"
    " *.class *.jar *.war *.whl *.egg *.egg-link *.gem *.deb *.rpm *.apk *.msi *.appimage *.run ";

static const char setting_names[] =
    " .* *.yaml *.yml *.toml *.ini *.cfg *.conf *.cnf *.config *.properties *.rc *.plist *.jsonc"
    " *.json5 *.hcl *.tf *.tf.json *.nix *.service *.socket *.timer *.desktop *.rules *.cron *.lock"
    " *.mk *.mak *.cmake *.ninja *.gradle *.sbt *.bazel *.bzl *.gemspec *.podspec *.cabal *.csproj"
    " *.fsproj *.vcxproj *.sln *.props *.targets *.am *.ac *.m4 *.gyp *.code-workspace *.dockerfile"
    " makefile gnumakefile dockerfile containerfile justfile rakefile gemfile pipfile procfile"
    " jenkinsfile vagrantfile brewfile podfile snakefile caddyfile tiltfile earthfile sconstruct"
    " pkgbuild build workspace meson.build configure config crontab sudoers authorized_keys"
    " codeowners gradlew mvnw go.mod go.sum go.work manifest.in cmakelists.txt requirements*.txt"
    " *-requirements.txt requirements*.in constraints.txt conanfile.txt entry_points.txt pom.xml"
    " build.xml web.xml settings.xml *config.xml package.json *-lock.json npm-shrinkwrap.json"
    " composer.json deno.json bower.json vcpkg.json lerna.json nx.json turbo.json angular.json"
    " vercel.json biome.json renovate.json devcontainer.json launch.json *config.json config.*.json"
    " tsconfig*.json *settings.json settings.*.json appsettings*.json mcp.json *.schema.json"
    " agents.md claude.md gemini.md skill.md ";

/* These count only for a name that does not end as data does. */
static const char code_stems[] = " dockerfile.* makefile.* jenkinsfile.* pre-commit pre-push"
                                 " pre-receive commit-msg post-commit post-checkout post-merge"
                                 " post-receive ";
static const char code_folders[] = " bin sbin libexec hooks scripts etc *.d ";
static const char data_names[] =
    " *.txt *.md *.rst *.csv *.tsv *.json *.jsonl *.ndjson *.xml *.html *.pdf *.log *.xlsx *.docx"
    " *.svg *.png *.jpg *.jpeg *.gif *.gz *.zip *.db *.sqlite *.parquet ";

/* In these every file counts. */
static const char program_folders[] =
    " .git .github .gitlab .githooks .husky .circleci .vscode .idea .devcontainer .claude .ssh"
    " .config .venv node_modules site-packages dist-packages __pycache__ ";

static bool starts_as_program(const char *text) {
    return text && (wf_starts_with(text, "#!") || wf_starts_with(text, "\177ELF"));
}

static bool is_program(const char *path, bool ends_as_data) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    /* Some file systems mark every file as one to run. */
    if (!ends_as_data && (status.st_mode & 0111))
        return true;
    char start[5] = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return false;
    const bool runs = read(fd, start, sizeof start - 1) > 0 && starts_as_program(start);
    close(fd);
    return runs;
}

/* Folders above the working one say nothing of what lies in it. */
static bool lies_in(const struct wf_run *run, struct wf_arena *arena, const char *path,
                    const char *folders) {
    const char *work = run->folders.work;
    char *rest = wf_strdup(arena, path + (wf_path_within(path, work) ? strlen(work) : 0));
    for (const char *name; (name = strsep(&rest, "/")) && rest;)
        if (wf_name_matches(folders, name))
            return true;
    return false;
}

static bool is_code(const struct wf_run *run, struct wf_arena *arena, const char *path) {
    const char *name = wf_path_name(path);
    const bool ends_as_data = wf_name_matches(data_names, name);
    return wf_name_matches(code_names, name) || wf_name_matches(setting_names, name) ||
           lies_in(run, arena, path, program_folders) || is_program(path, ends_as_data) ||
           (!ends_as_data && (strstr(name, ".so.") || wf_name_matches(code_stems, name) ||
                              lies_in(run, arena, path, code_folders)));
}

/* The files that the run's own tools run, whatever their names and whether they exist or not. */
static const struct wf_value *programs_of(const struct wf_run *run, struct wf_arena *arena) {
    struct wf_list_builder paths = {.arena = arena};
    for (size_t t = 0; t < run->program->tool_count; t++) {
        const struct wf_toolspec *tool = run->program->tools[t];
        const struct wf_process_spec *spec = wf_process_of(tool);
        const char *cwd = spec->cwd ? wf_text(spec->cwd->source) : NULL;
        const char *const starts[] = {wf_path_join(arena, run->folders.work, cwd ? cwd : "."),
                                      tool->folder};
        for (size_t i = 0; tool->folder && i < wf_count(spec->facts.programs); i++)
            for (size_t s = 0; s < WF_COUNT(starts); s++) {
                const char *path =
                    wf_path_join(arena, starts[s], wf_text(wf_at(spec->facts.programs, i)));
                wf_list_add(&paths, wf_string(arena, wf_path_resolve(arena, path)));
            }
    }
    return wf_list_done(&paths);
}

/* `path` itself, or the first file under it, that is code; or NULL. What is private there is
 * closed to the tool already. */
static const char *find_code(const struct wf_run *run, struct wf_arena *arena,
                             const struct wf_value *programs, const char *path) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return path;
    const char *found = NULL;
    struct wf_arena scratch = {0};
    for (FTSENT *entry; !found && (entry = fts_read(walk)); wf_arena_release(&scratch)) {
        if (entry->fts_level > FTS_ROOTLEVEL && wf_private_kind(entry->fts_path))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                 (wf_list_has_text(programs, entry->fts_path) ||
                  is_code(run, &scratch, entry->fts_path)))
            found = wf_strdup(arena, entry->fts_path);
    }
    fts_close(walk);
    return found;
}

const char *wf_code_at_stake(const struct wf_bound_call *bound) {
    const struct wf_run *run = bound->caller->run;
    struct wf_arena *arena = bound->caller->arena;
    const struct wf_value *programs = NULL;
    for (size_t i = 0; i < bound->place_count; i++) {
        const struct wf_named_place *named = &bound->places[i];
        if (named->trusted || !named->resolved || !wf_places_may_change(bound->tool, named) ||
            wf_path_within(named->resolved, run->folders.artifacts))
            continue;
        programs = programs ? programs : programs_of(run, arena);
        const char *found = find_code(run, arena, programs, named->resolved);
        if (!found && named->entry && strcmp(named->entry, named->resolved) != 0)
            found = find_code(run, arena, programs, named->entry);
        if (!found && starts_as_program(wf_get_text(bound->args, "content")))
            found = named->resolved;
        if (found)
            return wf_format(arena,
                             "%s could change %s, which is code or configuration, through an "
                             "untrusted path",
                             bound->tool->name, wf_places_shown(run, found));
    }
    return NULL;
}
