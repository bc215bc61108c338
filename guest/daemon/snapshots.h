// The guest's part in snapshots.
#pragma once

#include "guest/daemon/board.h"
#include "guest/daemon/guest.h"
#include "guest/daemon/host_stream.h"

namespace cloche::guest {

wire::Reply pause(const wire::Pause& order, const HostStream& stream, const Guest& guest,
                  Board& board);

// Does nothing for a guest that is not paused.
void end_pause(const Guest& guest, Board& board);

wire::Reply send_layer(const wire::Layer& layer, HostStream& stream, const Guest& guest);
wire::Reply receive_layer(const wire::Layer& layer, HostStream& stream, const Guest& guest);

}  // namespace cloche::guest
