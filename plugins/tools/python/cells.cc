#include "plugins/tools/python/cells.h"

#include "cloche/tools/content.h"
#include "libs/crypto/crypto.h"
#include "plugins/tools/python/output_files.h"

namespace cloche::python {
namespace {

// Puts a cell's record into its answer, within the limit on output.
class Presenter {
 public:
  Presenter(const tools::Run& run, tools::Answer<CellResult>& answer)
      : limit_(run.context.limits.max_output_bytes),
        answer_(&answer),
        result_(&answer.structured) {}

  void present(const CellRecord& record) {
    text_ =
        tools::section("stdout", result_->output) + tools::section("stderr", result_->error_output);
    for (const Forms& forms : record.displays) {
      result_->displays.push_back(show("display", forms, limit_ / record.displays.size()));
    }
    if (record.end.result) {
      result_->result = show("result", *record.end.result, limit_);
    }
    if (record.end.raised) {
      show_exception(*record.end.raised);
    }

    result_->timed_out = record.end.timed_out;
    result_->duration_ms = record.duration_ms;
    text_ += concat("--- sandbox_id: ", result_->sandbox_id, " ---",
                    result_->timed_out ? "\n--- timed_out: true ---" : "");
    answer_->content.insert(answer_->content.begin(), tools::text_content(text_));
  }

 private:
  Shown show(std::string_view name, const Forms& forms, std::size_t limit) {
    Shown shown{.text = clip(forms.text, limit)};
    if (forms.html) {
      shown.html = clip(*forms.html, limit);
    }
    if (forms.markdown) {
      shown.markdown = clip(*forms.markdown, limit);
    }
    if (auto image = tools::image_content(from_base64(forms.image.value_or("")))) {
      answer_->content.push_back(std::move(*image));
      shown.has_image = true;
    } else if (forms.image) {
      result_->notes.emplace_back("An image was too large to return, or of an unknown kind.");
    }

    text_ += tools::section(name, shown.text);
    return shown;
  }

  void show_exception(const Raised& raised) {
    constexpr std::size_t kMaxFrames = 64;
    constexpr std::size_t kMaxLineBytes = 1024;

    Exception& exception = result_->exception.emplace();
    exception.name = clip(raised.name, kMaxLineBytes);
    exception.message = clip(raised.message, limit_);
    for (const RaisedFrame& frame :
         std::span(raised.frames).last(std::min(raised.frames.size(), kMaxFrames))) {
      exception.traceback.push_back({.file = clip(frame.file, kMaxLineBytes),
                                     .line = frame.line,
                                     .function = clip(frame.function, kMaxLineBytes),
                                     .source = clip(frame.source, kMaxLineBytes)});
    }
    text_ += tools::section("exception", clip(trim(raised.text), limit_));
  }

  std::string clip(std::string_view text, std::size_t limit) {
    constexpr std::size_t kLeastLimit = 256;
    ClippedText clipped(std::max(limit, kLeastLimit));
    clipped.append(text);
    result_->truncated |= clipped.is_clipped();
    return clipped.text();
  }

  std::size_t limit_;
  tools::Answer<CellResult>* answer_;
  CellResult* result_;
  std::string text_;
};

void explain(const CellRecord& record, const std::string& timeout_remedy,
             tools::Answer<CellResult>& answer) {
  CellResult& result = answer.structured;
  if (record.restarted) {
    result.notes.push_back(concat("This cell ran in a new interpreter, without earlier variables, ",
                                  "because the last one ended: ", quote(*record.restarted), "."));
  }
  if (record.end.timed_out) {
    result.notes.push_back(timeout_remedy + (record.end.lost ? "" : " Variables are kept."));
  }
  if (record.end.lost) {
    result.notes.push_back(concat("The interpreter ended: ", quote(*record.end.lost),
                                  ". The next cell gets a new one, so define variables again."));
  }
  if (record.displays_dropped > 0) {
    result.notes.push_back(concat(record.displays_dropped, " more displays were left out."));
  }
  if (record.end.raised && record.end.raised->name == "ModuleNotFoundError") {
    result.notes.emplace_back("Name the package that has that module in `dependencies`.");
  }

  if (record.end.raised && record.end.raised->name == "SyntaxError" &&
      record.end.raised->text.find("pip install") != std::string::npos) {
    result.notes.emplace_back(
        "Cells are plain Python, without % or !. Name packages in `dependencies`.");
  }

  result.state_lost |= record.restarted || record.end.lost;
  answer.is_error = record.end.timed_out || record.end.lost;
}

}  // namespace

Task<tools::Answer<CellResult>> Cells::run(tools::Run& run, CellArguments arguments) {
  const Needs needs = Needs::of(arguments.code, arguments.dependencies, *config_);
  const Environment environment = co_await environment_for(run, needs);
  tools::Answer<CellResult> answer{.structured = {.notes = needs.warnings}};

  // Models send an empty string for what they mean to leave out.
  const api::ToolContext& context = run.context;
  const std::string id = arguments.sandbox_id.value_or(context.caller.sandbox_id.value_or(""));
  if (!id.empty()) {
    const tools::Box box = co_await tools::Box::named(context, id);
    co_await run_in(box, run, arguments, environment, answer);
  } else if (context.session) {
    const std::shared_ptr<Home> home =
        homes_.try_emplace(*context.session, std::make_shared<Home>()).first->second;
    const tools::Box box = co_await home->making.run(enter(*home, context, answer.structured));
    co_await run_in(box, run, arguments, environment, answer);
  } else {
    // After a failure, nobody would know its id.
    const api::ToolSandboxOrder order{.context = context};
    const tools::Box box = co_await tools::Box::create(order);
    co_await or_undo(run_in(box, run, arguments, environment, answer), box.discard());
  }

  tools::add_notes(answer.content, answer.structured.notes);
  co_return answer;
}

Task<tools::Box> Cells::enter(Home& home, const api::ToolContext& context, CellResult& result) {
  if (home.box) {
    try {
      co_await home.box->get();
      co_return *home.box;
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      result.state_lost = true;
      result.notes.push_back(concat("This cell ran in a new sandbox, without earlier variables or ",
                                    "files: ", error.what()));
    }
  }

  const api::ToolSandboxOrder order{.context = context};
  home.box = co_await tools::Box::create(order);
  co_return *home.box;
}

// Each sandbox has one interpreter for its cells, the operator's.
Task<Environment> Cells::environment_for(tools::Run& run, Needs needs) {
  if (const auto wanted = std::exchange(needs.requires_python, std::nullopt)) {
    const Survey* survey = co_await environments_->survey(run);
    const UvPython usual = environments_->pick(*survey, std::nullopt);
    if (environments_->pick(*survey, wanted) != usual) {
      throw Error(Code::kInvalidArgument,
                  concat("cells run on Python ", usual.version, ", which is not ", *wanted,
                         "; drop requires-python, or use execute_python"));
    }
  }
  co_return co_await environments_->prepare(run, needs);
}

Task<> Cells::run_in(const tools::Box& box, tools::Run& run, const CellArguments& arguments,
                     const Environment& environment, tools::Answer<CellResult>& answer) {
  CellOrder order{.code = std::string(without_byte_order_mark(arguments.code)),
                  .timeout_seconds = run.timeout_seconds(arguments.timeout_seconds)};
  if (environment.packages) {
    order.environment = environment.packages->target();
  }
  co_await environments_->copy_into(box, environment);

  const std::vector<api::Denial> earlier = co_await box.denials();
  tools::Output output(run);
  std::optional<CellRecord> record = co_await run_cell(box, order, output);
  if (!record) {
    co_await environments_->push_modules(box);
    co_await start_kernel(box, environment.interpreter, run.context.output_folder);
    record = co_await run_cell(box, order, output);
  }
  if (!record) {
    throw Error(Code::kInternal, "the sandbox's Python does not answer; use a new sandbox");
  }

  CellResult& result = answer.structured;
  result.sandbox_id = box.id();
  output.fill(result);
  Presenter(run, answer).present(*record);
  explain(*record, tools::timeout_remedy(run, order.timeout_seconds), answer);

  const std::vector<std::string> denials = co_await tools::describe_denials(box, earlier);
  result.notes.insert(result.notes.end(), denials.begin(), denials.end());
  OutputFiles files = co_await OutputFiles::collect(box, run.context, record->end.files);
  files.move_to(answer);
}

}  // namespace cloche::python
