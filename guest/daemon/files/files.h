// The operations on files. Each is done with the rights of the user that its request names.
#pragma once

#include "guest/daemon/guest.h"
#include "guest/daemon/host_stream.h"

namespace cloche::guest {

wire::Reply serve_file_request(const wire::FileRequest& request, HostStream& stream,
                               const Guest& guest);

// transfer.cc
wire::Reply send_file(const wire::FileRequest& request, HostStream& stream, const Guest& guest);
wire::Reply receive_file(const wire::FileRequest& request, HostStream& stream, const Guest& guest);
wire::Reply send_tree(const wire::FileRequest& request, HostStream& stream);
wire::Reply receive_tree(const wire::FileRequest& request, HostStream& stream);
wire::Reply measure_tree(const wire::FileRequest& request, HostStream& stream);

// entries.cc
wire::Reply describe_file(const std::string& path, bool follow);
wire::Reply list_folder(const wire::FileRequest& request, HostStream& stream);
wire::Reply make_folder(const wire::FileRequest& request);
wire::Reply move_file(const wire::FileRequest& request);
wire::Reply remove_file(const wire::FileRequest& request);

// search.cc
wire::Reply search_files(const wire::FileRequest& request, HostStream& stream);

// watch.cc
wire::Reply watch_files(const wire::FileRequest& request, HostStream& stream);

}  // namespace cloche::guest
