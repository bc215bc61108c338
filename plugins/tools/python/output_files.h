// Brings back what code has left in its output folder.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "cloche/api/python.h"
#include "cloche/tools/box.h"

namespace cloche::python {

struct OutputFiles {
  // An output folder that is missing is empty.
  static Task<api::Listing> list(const tools::Box& box, const api::ToolContext& context);

  // Collects what is new or changed.
  static Task<OutputFiles> since(const tools::Box& box, const api::ToolContext& context,
                                 const api::Listing& earlier);

  // Has the client save them, if it does that, and reads as many as a result can hold.
  static Task<OutputFiles> collect(const tools::Box& box, const api::ToolContext& context,
                                   std::vector<api::SavedFile> found);

  // Into an answer whose result has `files` and `notes`.
  template <class Answer>
  void move_to(Answer& answer) {
    answer.structured.files = std::move(files);
    std::ranges::move(notes, std::back_inserter(answer.structured.notes));
    std::ranges::move(content, std::back_inserter(answer.content));
  }

  std::vector<OutputFile> files;
  std::vector<api::Content> content;
  std::vector<std::string> notes;
};

}  // namespace cloche::python
