# Every route of the HTTP API. Those that work in a sandbox follow routes.h.
#
# cmake/bundle_openapi.py makes the document that a node serves from this one. It sets the version,
# and fits the schemas of request bodies to the rules under `info`.
openapi: 3.1.0

info:
  title: Cloche
  version: unreleased
  description: |
    Create sandboxes, run programs in them, and work with their files.

    A JSON body is at most 4 MiB, and an empty one reads as `{}`. An unknown field gets 400, and an
    optional one may be null. What the path names, such as `process_id`, is not part of the body.

    In a query, an array repeats its parameter and a boolean is `true` or `false`. An unknown
    parameter gets 400, as does a repeated one that is not an array.

    A known path with another method gets 404.

    Every response but that of `/healthz` has `X-Request-Id`, which names the request in the node's
    log and journals. It is the request's own header of that name, if that is 1 to 128 printable
    ASCII characters without a space.

    In a cluster any node answers for all, but for the routes that say "this node".

security:
  - token: []

tags:
  - {name: node, description: The node itself.}
  - {name: service, description: Watching and running a shared node or a cluster.}
  - {name: sandboxes, description: "Their lives, leases, forks and hibernation."}
  - {name: checkpoints, description: Snapshots that sandboxes can be branched from.}
  - {name: templates, description: Snapshots under a name that can be given anew.}
  - {name: volumes, description: Named disks that outlive sandboxes.}
  - {name: images, description: The root file systems that sandboxes start from.}
  - {name: commands, description: Programs that the caller waits for.}
  - {name: processes, description: Programs that run in the background.}
  - {name: terminals, description: Processes on a pseudo-terminal.}
  - {name: sessions, description: Shells that last from one command to the next.}
  - {name: files, description: A sandbox's files and folders.}
  - {name: git, description: "Repositories, by way of the image's own git."}
  - {name: ports, description: Servers that listen in a sandbox.}
  - {name: language-servers, description: The language servers in a sandbox's image.}
  - {name: tools, description: "What plugins offer to agents, as plain JSON and over MCP."}

paths:
  /healthz:
    get:
      operationId: getHealth
      tags: [node]
      summary: Check that the node answers
      description: It needs no token.
      security: []
      responses:
        '200':
          description: The node is up.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
        default: {$ref: '#/components/responses/Error'}
    head:
      operationId: probeHealth
      tags: [node]
      summary: Check that the node answers, without a body
      description: It needs no token.
      security: []
      responses:
        '200':
          description: The node is up.
        default: {$ref: '#/components/responses/Error'}

  /openapi.json:
    get:
      operationId: getOpenApi
      tags: [node]
      summary: Get this description
      description: It is one document, with every schema in it.
      responses:
        '200':
          description: An OpenAPI 3.1 document.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: '#/components/responses/Error'}

  /v1/info:
    get:
      operationId: getInfo
      tags: [node]
      summary: Describe the node
      description: Its version, defaults and backends, and for the admin its pools and plugins.
      responses:
        '200':
          description: The node.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Info'}
        default: {$ref: '#/components/responses/Error'}

  /v1/events:
    get:
      operationId: followEvents
      tags: [service]
      summary: Follow the lives of sandboxes
      description: >-
        From now on, on every node. The admin hears of all sandboxes, and a tenant of its own. The
        stream fails if its reader falls behind.
      responses:
        '200':
          description: >-
            A SandboxEvent a line. The first line is `{}`, and nothing that happens after it is
            missed. A later `{}` is a heartbeat. If the stream fails, the last line has `error`.
          content:
            application/x-ndjson:
              schema: {$ref: 'interfaces/events.json#/$defs/SandboxEvent'}
        default: {$ref: '#/components/responses/Error'}

  /v1/nodes:
    get:
      operationId: listNodes
      tags: [service]
      summary: List the nodes
      description: For the admin. Outside a cluster there is one.
      responses:
        '200':
          description: Each node as it last reported itself.
          content:
            application/json:
              schema: {$ref: 'interfaces/service.json#/$defs/Nodes'}
        default: {$ref: '#/components/responses/Error'}

  /v1/tenants:
    get:
      operationId: listTenants
      tags: [service]
      summary: List tenants
      description: The admin gets all, and a tenant itself alone.
      responses:
        '200':
          description: Their quotas, and what they hold across the cluster.
          content:
            application/json:
              schema: {$ref: 'interfaces/service.json#/$defs/Tenants'}
        default: {$ref: '#/components/responses/Error'}

  /v1/drain:
    post:
      operationId: drainNode
      tags: [service]
      summary: Drain this node
      description: >-
        For the admin. The node empties its pools and takes no more sandboxes, until it restarts. It
        tries once to move each sandbox to another node, and a repeat tries those that remain.
      responses:
        '200':
          description: The sandboxes that have moved, and those that remain.
          content:
            application/json:
              schema: {$ref: 'interfaces/service.json#/$defs/Drain'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: undrainNode
      tags: [service]
      summary: Let this node take sandboxes again
      description: For the admin. Those that have moved stay where they are.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/pools:
    get:
      operationId: listPools
      tags: [service]
      summary: List this node's pools
      description: For the admin.
      responses:
        '200':
          description: The pools.
          content:
            application/json:
              schema: {$ref: 'interfaces/pool.json#/$defs/PoolStatuses'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: setPools
      tags: [service]
      summary: Replace this node's pools
      description: >-
        For the admin. It holds until the node restarts, or a reload finds the pools' settings
        changed. The reply does not wait for them to fill.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/pool.json#/$defs/PoolConfigs'}
      responses:
        '200':
          description: The pools.
          content:
            application/json:
              schema: {$ref: 'interfaces/pool.json#/$defs/PoolStatuses'}
        default: {$ref: '#/components/responses/Error'}

  /v1/reload:
    post:
      operationId: reloadConfig
      tags: [service]
      summary: Read this node's config file again
      description: >-
        For the admin, and the same as SIGHUP. If any of the file is bad, the answer is 400 and
        nothing changes.
      responses:
        '200':
          description: The changes that wait for a restart.
          content:
            application/json:
              schema: {$ref: 'interfaces/node.json#/$defs/Reloaded'}
        default: {$ref: '#/components/responses/Error'}

  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      summary: Get this node's metrics
      description: For the admin.
      responses:
        '200':
          description: Prometheus's text format 0.0.4.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}

  /v1/tools:
    get:
      operationId: listTools
      tags: [tools]
      summary: List the tools
      description: A sandbox's token does not see those that are for the operator.
      responses:
        '200':
          description: The tools, each with the schemas of its arguments and result.
          content:
            application/json:
              schema: {$ref: 'interfaces/tools.json#/$defs/Tools'}
        default: {$ref: '#/components/responses/Error'}

  /v1/tools/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}, example: node_info}
    post:
      operationId: callTool
      tags: [tools]
      summary: Call a tool
      description: >-
        The body is its arguments. A call that fails gets an error status, while one whose work
        went badly, such as a script that timed out, gets 200 with `is_error`. Hanging up cancels it.
      requestBody:
        content:
          application/json:
            schema: {type: object}
      responses:
        '200':
          description: The result.
          content:
            application/json:
              schema: {$ref: 'interfaces/tools.json#/$defs/ToolResult'}
        default: {$ref: '#/components/responses/Error'}

  /mcp:
    post:
      operationId: postMcpMessage
      tags: [tools]
      summary: Send a message of the Model Context Protocol
      description: This is its Streamable HTTP transport, and its specification gives the headers.
      requestBody:
        required: true
        content:
          application/json:
            schema: {description: A JSON-RPC message.}
      responses:
        '200':
          description: The response, after any notifications of progress.
          content:
            application/json:
              schema: {}
            text/event-stream:
              schema: {type: string}
        '202':
          description: The message needs no response.
        default: {$ref: '#/components/responses/McpError'}
    get:
      operationId: openMcpStream
      tags: [tools]
      summary: Carry MCP's stdio transport
      description: >-
        With `Upgrade: tcp`, this is how `cloche mcp` reaches a node. Any other GET gets 405, since
        the server sends nothing unasked.
      responses:
        '101':
          description: The connection carries lines of JSON-RPC.
        default: {$ref: '#/components/responses/McpError'}
    delete:
      operationId: endMcpSession
      tags: [tools]
      summary: End a session of an older MCP revision
      description: It gets 405, since the server keeps nothing for a session.
      responses:
        default: {$ref: '#/components/responses/McpError'}

  /v1/sandboxes:
    post:
      operationId: createSandbox
      tags: [sandboxes]
      summary: Create a sandbox
      description: >-
        The reply comes when the sandbox can run a command. What the body leaves out comes from the
        `checkpoint` or `template` that it names, if any, and otherwise from the node's config.
        Beyond a tenant's quota the answer is 429 at once. A full node waits `wait_seconds` for
        room, and then answers 503.
      parameters:
        - name: Idempotency-Key
          in: header
          description: >-
            A repeat with this key returns the same sandbox and token, or 409 if its body differs.
            Each tenant has its own keys, and in a cluster the repeat must go to the same node.
          schema: {type: string, maxLength: 256}
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/sandboxes.json#/$defs/SandboxSpec'}
      responses:
        '201':
          description: The record, with `token`.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Sandbox'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: listSandboxes
      tags: [sandboxes]
      summary: List sandboxes
      description: >-
        Oldest first, without the expired and the lost. While a page has `next_cursor`, pass that as
        `cursor` to get the next. With `incomplete`, the sandboxes of some nodes are missing.
      parameters:
        - $ref: '#/components/parameters/Labels'
        - name: limit
          in: query
          schema: {$ref: 'interfaces/sandboxes.json#/$defs/SelectCall/properties/limit'}
        - name: cursor
          in: query
          schema: {$ref: 'interfaces/sandboxes.json#/$defs/SelectCall/properties/cursor'}
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/SandboxPage'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteSandboxes
      tags: [sandboxes]
      summary: Delete sandboxes by label
      description: >-
        It needs at least one label. With `incomplete`, some nodes may still have sandboxes that
        match.
      parameters:
        - name: label
          in: query
          required: true
          description: NAME=VALUE. A sandbox must match every one.
          schema: {type: array, minItems: 1, items: {type: string, pattern: '='}}
      responses:
        '200':
          description: The ids of those deleted.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Deleted'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: getSandbox
      tags: [sandboxes]
      summary: Get a sandbox
      description: One that has expired or been lost gives 410. One that is hibernated stays so.
      responses:
        '200':
          description: The record.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Sandbox'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteSandbox
      tags: [sandboxes]
      summary: Delete a sandbox
      description: The reply comes once its processes and files are gone.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/lease:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: setLease
      tags: [sandboxes]
      summary: Set a sandbox's lease
      description: >-
        The time counts from now, and 0 never expires. More than the node's maximum gets 403.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/sandboxes.json#/$defs/Lease'}
      responses:
        '200':
          description: The record.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Sandbox'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/fork:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: forkSandbox
      tags: [sandboxes]
      summary: Fork a sandbox
      description: >-
        It makes all of the children or none, and the parent runs on. A parent with a writable
        volume gets 409.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/sandboxes.json#/$defs/ForkSpec'}
      responses:
        '201':
          description: The children, each with `token`, and what they were given.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Fork'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/hibernate:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: hibernateSandbox
      tags: [sandboxes]
      summary: Hibernate a sandbox
      description: >-
        Its machine ends once its snapshot is durable, and the next call that works in it wakes it.
        A repeat is no error. While a caller waits on a command the answer is 409, and on a backend
        that cannot save memory it is 422.
      responses:
        '200':
          description: The record.
          content:
            application/json:
              schema: {$ref: 'interfaces/sandboxes.json#/$defs/Sandbox'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/egress:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: getEgress
      tags: [sandboxes]
      summary: Get what a sandbox may reach, and what it was denied
      responses:
        '200': {$ref: '#/components/responses/Egress'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: setEgress
      tags: [sandboxes]
      summary: Replace a sandbox's egress
      description: >-
        Connections that it no longer allows are closed. A sandbox's own token can only narrow it.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/egress.json#/$defs/Egress'}
      responses:
        '200': {$ref: '#/components/responses/Egress'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/usage:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: getUsage
      tags: [sandboxes]
      summary: Get what a sandbox uses
      description: The sandbox reports this itself, so its root can falsify it.
      responses:
        '200':
          description: Its use of CPU, memory and disk.
          content:
            application/json:
              schema: {$ref: 'interfaces/usage.json#/$defs/Usage'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/checkpoints:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: createCheckpoint
      tags: [checkpoints]
      summary: Take a checkpoint of a sandbox
      description: The reply comes once it is durable. The sandbox runs on.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/checkpoints.json#/$defs/CheckpointSpec'}
      responses:
        '201':
          description: The checkpoint.
          content:
            application/json:
              schema: {$ref: 'interfaces/checkpoints.json#/$defs/Checkpoint'}
        default: {$ref: '#/components/responses/Error'}

  /v1/checkpoints:
    get:
      operationId: listCheckpoints
      tags: [checkpoints]
      summary: List checkpoints
      description: Oldest first.
      parameters:
        - name: sandbox_id
          in: query
          schema: {$ref: 'interfaces/checkpoints.json#/$defs/CheckpointQuery/properties/sandbox_id'}
        - $ref: '#/components/parameters/Labels'
      responses:
        '200':
          description: The checkpoints.
          content:
            application/json:
              schema: {$ref: 'interfaces/checkpoints.json#/$defs/Checkpoints'}
        default: {$ref: '#/components/responses/Error'}

  /v1/checkpoints/{name}:
    parameters:
      - $ref: '#/components/parameters/CheckpointName'
    get:
      operationId: getCheckpoint
      tags: [checkpoints]
      summary: Get a checkpoint
      responses:
        '200':
          description: The checkpoint.
          content:
            application/json:
              schema: {$ref: 'interfaces/checkpoints.json#/$defs/Checkpoint'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteCheckpoint
      tags: [checkpoints]
      summary: Delete a checkpoint
      description: The sandboxes and checkpoints that came from it are not harmed.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/templates:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: createTemplate
      tags: [templates]
      summary: Make a template of a sandbox
      description: Any template of that name is replaced in one step. The sandbox runs on.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/checkpoints.json#/$defs/TemplateSpec'}
      responses:
        '201':
          description: The template.
          content:
            application/json:
              schema: {$ref: 'interfaces/checkpoints.json#/$defs/Checkpoint'}
        default: {$ref: '#/components/responses/Error'}

  /v1/templates:
    get:
      operationId: listTemplates
      tags: [templates]
      summary: List templates
      responses:
        '200':
          description: The templates.
          content:
            application/json:
              schema: {$ref: 'interfaces/checkpoints.json#/$defs/Templates'}
        default: {$ref: '#/components/responses/Error'}

  /v1/templates/{name}:
    parameters:
      - $ref: '#/components/parameters/Name'
    get:
      operationId: getTemplate
      tags: [templates]
      summary: Get a template
      responses:
        '200':
          description: The template.
          content:
            application/json:
              schema: {$ref: 'interfaces/checkpoints.json#/$defs/Checkpoint'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteTemplate
      tags: [templates]
      summary: Delete a template
      description: The sandboxes that were made from it are not harmed.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/volumes:
    post:
      operationId: createVolume
      tags: [volumes]
      summary: Create a volume
      description: A name that is taken gets 409.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/volumes.json#/$defs/VolumeSpec'}
      responses:
        '201':
          description: The volume.
          content:
            application/json:
              schema: {$ref: 'interfaces/volumes.json#/$defs/Volume'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: listVolumes
      tags: [volumes]
      summary: List volumes
      description: With `incomplete`, those of some nodes are missing.
      responses:
        '200':
          description: The volumes.
          content:
            application/json:
              schema: {$ref: 'interfaces/volumes.json#/$defs/Volumes'}
        default: {$ref: '#/components/responses/Error'}

  /v1/volumes/{name}:
    parameters:
      - $ref: '#/components/parameters/Name'
    get:
      operationId: getVolume
      tags: [volumes]
      summary: Get a volume
      responses:
        '200':
          description: The volume, and the sandboxes that have it.
          content:
            application/json:
              schema: {$ref: 'interfaces/volumes.json#/$defs/Volume'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteVolume
      tags: [volumes]
      summary: Delete a volume
      description: While a sandbox has it, the answer is 409.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/images:
    post:
      operationId: importImage
      tags: [images]
      summary: Import an image
      description: >-
        The node pulls it from a registry, or takes it from its container engine. It downloads no
        layer if it has the image already.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/images.json#/$defs/ImageImport'}
      responses:
        '201':
          description: The image.
          content:
            application/json:
              schema: {$ref: 'interfaces/images.json#/$defs/ImageInfo'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: listImages
      tags: [images]
      summary: List images
      responses:
        '200':
          description: One entry for each name, and one for each image that has none.
          content:
            application/json:
              schema: {$ref: 'interfaces/images.json#/$defs/ImageList'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: pruneImages
      tags: [images]
      summary: Delete the images that have no name
      description: Those that a sandbox uses stay.
      parameters:
        - {name: unnamed, in: query, required: true, schema: {type: boolean, const: true}}
      responses:
        '200':
          description: What was deleted.
          content:
            application/json:
              schema: {$ref: 'interfaces/images.json#/$defs/PrunedImages'}
        default: {$ref: '#/components/responses/Error'}

  /v1/images/{name}:
    parameters:
      - name: name
        in: path
        required: true
        description: A name, with any slash written as %2F. GET and DELETE also take a digest.
        schema: {type: string}
    put:
      operationId: loadImage
      tags: [images]
      summary: Upload an image
      description: An image of this name is replaced.
      parameters:
        - name: tag
          in: query
          description: Chooses among several images in the archive.
          schema: {type: string}
      requestBody:
        required: true
        description: An OCI layout as a tar archive, or what `docker save` writes. It may be compressed.
        content:
          application/x-tar: {}
      responses:
        '201':
          description: The image.
          content:
            application/json:
              schema: {$ref: 'interfaces/images.json#/$defs/ImageInfo'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: getImage
      tags: [images]
      summary: Get an image
      responses:
        '200':
          description: The image.
          content:
            application/json:
              schema: {$ref: 'interfaces/images.json#/$defs/ImageInfo'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteImage
      tags: [images]
      summary: Delete an image's name
      description: >-
        The image goes too, unless it has another name or a sandbox uses it. For a digest, either
        of those gets 409.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/images:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: createImage
      tags: [images]
      summary: Make an image of a sandbox's files
      description: Its processes, variables, mounts and volumes are left out.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/images.json#/$defs/ImageSpec'}
      responses:
        '201':
          description: The image.
          content:
            application/json:
              schema: {$ref: 'interfaces/images.json#/$defs/ImageInfo'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/exec:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: exec
      tags: [commands]
      summary: Run a command
      description: >-
        The reply comes when the command's first process ends, however it ends. A timeout, or a
        client that hangs up, kills all that it started.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/common.json#/$defs/Command'}
      responses:
        '200':
          description: Its result.
          content:
            application/json:
              schema: {$ref: 'interfaces/common.json#/$defs/CommandResult'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/exec/stream:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: execStream
      tags: [commands]
      summary: Run a command, and stream its input and output
      description: >-
        The body is the JSON of a Command, a line break, and then raw stdin, which closes when the
        body ends. A failure before the first line of the reply is an ordinary error response.
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        '200':
          description: >-
            An ExecEvent a line. `{}` is a heartbeat, and the last has `result` or `error`.
          content:
            application/x-ndjson:
              schema: {$ref: 'http.json#/$defs/ExecEvent'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/processes:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: startProcess
      tags: [processes]
      summary: Start a command in the background
      description: Its stdin stays open for later writes, unless the body has `stdin`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/common.json#/$defs/Command'}
      responses:
        '201':
          description: The new process.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Process'}
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: listProcesses
      tags: [processes]
      summary: List processes
      description: Terminals and sessions are processes too.
      parameters:
        - name: kind
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/ProcessFilter/properties/kind'}
      responses:
        '200':
          description: The processes.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Processes'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/processes/{process_id}:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    get:
      operationId: getProcess
      tags: [processes]
      summary: Get a process
      description: It may be a terminal or a session.
      responses:
        '200':
          description: The process.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Process'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: removeProcess
      tags: [processes]
      summary: Remove a process
      description: Kills it and all that it started, and forgets it and its log.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/processes/{process_id}/signal:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    post:
      operationId: signalProcess
      tags: [processes]
      summary: Signal a process
      description: >-
        The signal goes to its process group. KILL reaches all that it started, and has taken effect
        by the reply.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/commands.json#/$defs/SignalOrder'}
      responses:
        '200':
          description: The process.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Process'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/processes/{process_id}/logs:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    get:
      operationId: readLog
      tags: [processes]
      summary: Read a process's log
      description: Pass a reply's `next_offset` as `offset` to get what follows it.
      parameters:
        - name: offset
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/LogQuery/properties/offset'}
      responses:
        '200':
          description: The output so far.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Log'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/processes/{process_id}/attach:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    get:
      operationId: attachProcess
      tags: [processes]
      summary: Follow a process's output
      description: >-
        Sends the log, and follows it until the process ends. A reader that lags holds the process
        up, and so misses nothing.
      parameters:
        - name: offset
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/Attachment/properties/offset'}
        - name: follow
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/Attachment/properties/follow'}
        - name: hang_up_on_close
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/Attachment/properties/hang_up_on_close'}
      responses:
        '200':
          description: A ProcessEvent a line. `{}` is a heartbeat.
          content:
            application/x-ndjson:
              schema: {$ref: 'interfaces/commands.json#/$defs/ProcessEvent'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/processes/{process_id}/stdin:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    post:
      operationId: writeInput
      tags: [processes]
      summary: Write to a process's stdin
      description: The body goes to its stdin, or to its terminal.
      parameters:
        - name: offset
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/InputOrder/properties/offset'}
        - name: close
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/InputOrder/properties/close'}
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        '200':
          description: How far the input has come.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/InputPosition'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/terminals:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: openTerminal
      tags: [terminals]
      summary: Open a terminal
      description: Runs a program on a new pseudo-terminal.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/commands.json#/$defs/TerminalSpec'}
      responses:
        '201':
          description: The terminal's process.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Process'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/terminals/{process_id}:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    get:
      operationId: joinTerminal
      tags: [terminals]
      summary: Join a terminal over a WebSocket
      description: >-
        Binary messages are its input and output. The client resizes it with a text message such as
        `{"rows":24,"columns":80}`.
      parameters:
        - name: offset
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/Attachment/properties/offset'}
        - name: follow
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/Attachment/properties/follow'}
        - name: hang_up_on_close
          in: query
          schema: {$ref: 'interfaces/commands.json#/$defs/Attachment/properties/hang_up_on_close'}
        - name: Upgrade
          in: header
          required: true
          description: With the rest of a WebSocket's handshake. Without it the answer is 400.
          schema: {type: string, enum: [websocket]}
        - $ref: '#/components/parameters/Subprotocols'
      responses:
        '101':
          description: >-
            The connection is a WebSocket. Each text message from the server is a ProcessEvent. The
            first has `next_offset` and `dropped`, and the last `process` or `error`.
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/terminals/{process_id}/resize:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    post:
      operationId: resizeTerminal
      tags: [terminals]
      summary: Resize a terminal
      description: The size is in characters.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/commands.json#/$defs/TerminalSize'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/sessions:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: openSession
      tags: [sessions]
      summary: Open a shell session
      description: Its shell keeps its folder and variables from one command to the next.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/commands.json#/$defs/SessionSpec'}
      responses:
        '201':
          description: The session's process.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/Process'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/sessions/{process_id}:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    delete:
      operationId: removeSession
      tags: [sessions]
      summary: Remove a session
      description: Kills its shell and all that the shell started.
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/sessions/{process_id}/exec:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/ProcessId'
    post:
      operationId: execInSession
      tags: [sessions]
      summary: Run a command in a session
      description: >-
        Commands take turns. A timeout ends the command, and leaves the session as it then was.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/commands.json#/$defs/SessionCommand'}
      responses:
        '200':
          description: Its result.
          content:
            application/json:
              schema: {$ref: 'interfaces/commands.json#/$defs/SessionResult'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/files:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: readFile
      tags: [files]
      summary: Download a file
      description: >-
        Streams one regular file. If that fails midway, the connection breaks before the last chunk.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
        - name: offset
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/FileRange/properties/offset'}
        - name: length
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/FileRange/properties/length'}
        - name: Range
          in: header
          description: One range of bytes.
          schema: {type: string, examples: [bytes=0-1023]}
      responses:
        '200':
          description: The file's bytes.
          content:
            application/octet-stream: {}
        '206':
          description: The bytes in the range.
          headers:
            Content-Range:
              required: true
              schema: {type: string, examples: [bytes 0-1023/4096]}
          content:
            application/octet-stream: {}
        '416':
          description: The range cannot be satisfied.
          content:
            application/json:
              schema: {$ref: 'http.json#/$defs/ErrorBody'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: writeFile
      tags: [files]
      summary: Upload a file
      description: >-
        It takes effect when all of it has arrived, so a broken upload changes nothing. Missing
        folders are made.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
        - name: mode
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/NewFile/properties/mode'}
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        '200':
          description: How many bytes were written.
          content:
            application/json:
              schema: {$ref: 'interfaces/common.json#/$defs/Transferred'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: removeFile
      tags: [files]
      summary: Remove a file or a folder
      description: A folder that is not empty needs `recursive`.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
        - name: recursive
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/Removal/properties/recursive'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/files/stat:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: statFile
      tags: [files]
      summary: Describe a file
      description: Without `follow`, a symbolic link is described as itself.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
        - name: follow
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/StatQuery/properties/follow'}
      responses:
        '200':
          description: The file.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/FileInfo'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/files/list:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: listFiles
      tags: [files]
      summary: List a folder
      description: While a page has `next_cursor`, pass that as `cursor` to get the next.
      parameters:
        - name: path
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/ListQuery/properties/path'}
        - $ref: '#/components/parameters/User'
        - name: depth
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/ListQuery/properties/depth'}
        - name: include
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/ListQuery/properties/include'}
        - name: exclude
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/ListQuery/properties/exclude'}
        - name: limit
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/ListQuery/properties/limit'}
        - name: cursor
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/ListQuery/properties/cursor'}
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/Listing'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/files/mkdir:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: makeFolder
      tags: [files]
      summary: Make a folder
      description: Missing parents are made too. A folder that exists is no error.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/files.json#/$defs/NewFile'}
      responses:
        '200':
          description: The folder.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/FileInfo'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/files/move:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: moveFile
      tags: [files]
      summary: Move a file or a folder
      description: Replacing what is at `to` needs `overwrite`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/files.json#/$defs/Move'}
      responses:
        '200':
          description: The file at its new path.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/FileInfo'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/tree:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: pullTree
      tags: [files]
      summary: Download a folder
      description: Streams what the folder holds.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
      responses:
        '200':
          description: A tar archive.
          content:
            application/x-tar: {}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: pushTree
      tags: [files]
      summary: Upload a folder
      description: >-
        Merges a tar archive into the folder, once all of it has arrived. The archive may be
        compressed with gzip.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
      requestBody:
        content:
          application/x-tar: {}
      responses:
        '200':
          description: The size of the tree.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/TreeSize'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/tree/size:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: measureTree
      tags: [files]
      summary: Measure a folder
      description: Counts its entries, and the bytes in its files.
      parameters:
        - $ref: '#/components/parameters/Path'
        - $ref: '#/components/parameters/User'
      responses:
        '200':
          description: The size of the tree.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/TreeSize'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/search:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: searchFiles
      tags: [files]
      summary: Search in files
      description: Binary files and .git are left out.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/files.json#/$defs/Search'}
      responses:
        '200':
          description: The matches.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/Matches'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/replace:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: replaceInFiles
      tags: [files]
      summary: Replace text in files
      description: Changes every match, or with `dry_run` only counts them.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/files.json#/$defs/Replacement'}
      responses:
        '200':
          description: What changed.
          content:
            application/json:
              schema: {$ref: 'interfaces/files.json#/$defs/Replaced'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/watch:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: watchFiles
      tags: [files]
      summary: Watch for changes
      description: >-
        It lasts until the client hangs up or the folder goes, and does not postpone expiry.
      parameters:
        - name: path
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/Watch/properties/path'}
        - $ref: '#/components/parameters/User'
        - name: recursive
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/Watch/properties/recursive'}
        - name: exclude
          in: query
          schema: {$ref: 'interfaces/files.json#/$defs/Watch/properties/exclude'}
      responses:
        '200':
          description: A WatchEvent a line. `{}` is a heartbeat.
          content:
            application/x-ndjson:
              schema: {$ref: 'interfaces/files.json#/$defs/WatchEvent'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/clone:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: gitClone
      tags: [git]
      summary: Clone a repository
      description: The URL is reached from inside the sandbox.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitClone'}
      responses:
        '200':
          description: The clone's status.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitStatus'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/status:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: gitStatus
      tags: [git]
      summary: Get a repository's status
      description: Its branch, its distance from upstream, and its changed files.
      parameters:
        - $ref: '#/components/parameters/Repository'
        - $ref: '#/components/parameters/User'
      responses:
        '200':
          description: The status.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitStatus'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/diff:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: gitDiff
      tags: [git]
      summary: Compare revisions, the index or the working tree
      description: By default, the working tree against the index.
      parameters:
        - $ref: '#/components/parameters/Repository'
        - $ref: '#/components/parameters/User'
        - name: staged
          in: query
          schema: {$ref: 'interfaces/git.json#/$defs/GitComparison/properties/staged'}
        - name: from
          in: query
          schema: {$ref: 'interfaces/git.json#/$defs/GitComparison/properties/from'}
        - name: to
          in: query
          schema: {$ref: 'interfaces/git.json#/$defs/GitComparison/properties/to'}
        - name: files
          in: query
          schema: {$ref: 'interfaces/git.json#/$defs/GitComparison/properties/files'}
      responses:
        '200':
          description: The patch, and counts for each file.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitDiff'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/add:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: gitAdd
      tags: [git]
      summary: Stage changes
      description: Without `files`, it stages every change.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitAdd'}
      responses:
        '200':
          description: The status afterwards.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitStatus'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/commit:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: gitCommit
      tags: [git]
      summary: Commit
      description: Commits what is staged, or with `all` every change to a tracked file.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitCommit'}
      responses:
        '200':
          description: The status afterwards.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitStatus'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/branches:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: gitListBranches
      tags: [git]
      summary: List branches
      description: Both local and remote ones.
      parameters:
        - $ref: '#/components/parameters/Repository'
        - $ref: '#/components/parameters/User'
      responses:
        '200':
          description: The branches.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitBranches'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: gitCreateBranch
      tags: [git]
      summary: Create a branch
      description: It starts at `from`, or at HEAD.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitNewBranch'}
      responses:
        '200':
          description: The branches afterwards.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitBranches'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: gitDeleteBranch
      tags: [git]
      summary: Delete a branch
      description: One that is not merged needs `force`.
      parameters:
        - $ref: '#/components/parameters/Repository'
        - $ref: '#/components/parameters/User'
        - name: name
          in: query
          required: true
          schema: {$ref: 'interfaces/git.json#/$defs/GitOldBranch/properties/name'}
        - name: force
          in: query
          schema: {$ref: 'interfaces/git.json#/$defs/GitOldBranch/properties/force'}
      responses:
        '200':
          description: The branches afterwards.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitBranches'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/checkout:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: gitCheckout
      tags: [git]
      summary: Check out a branch, a tag or a commit
      description: With `create`, it makes the branch first.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitCheckout'}
      responses:
        '200':
          description: The status afterwards.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitStatus'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/pull:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: gitPull
      tags: [git]
      summary: Pull from a remote
      description: It only fast-forwards, unless `strategy` says otherwise.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitPull'}
      responses:
        '200':
          description: The status afterwards.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitStatus'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/git/push:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: gitPush
      tags: [git]
      summary: Push to a remote
      description: By default it pushes the current branch.
      requestBody:
        content:
          application/json:
            schema: {$ref: 'interfaces/git.json#/$defs/GitPush'}
      responses:
        '200':
          description: What became of the remote branch.
          content:
            application/json:
              schema: {$ref: 'interfaces/git.json#/$defs/GitPushed'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/ports/{port}:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/Port'
    get:
      operationId: connectPort
      tags: [ports]
      summary: Connect to a port
      description: >-
        Joins the connection to a TCP port on the sandbox's loopback. If nothing listens there, the
        answer is 404. It does not postpone expiry.
      parameters:
        - $ref: '#/components/parameters/Upgrade'
        - $ref: '#/components/parameters/Subprotocols'
      responses:
        '101': {$ref: '#/components/responses/Stream'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/previews:
    parameters:
      - $ref: '#/components/parameters/Id'
    post:
      operationId: createPreview
      tags: [ports]
      summary: Make a preview URL for a port
      description: Until it expires, the URL reaches the port without a token.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: 'interfaces/sandboxes.json#/$defs/PreviewSpec'}
      responses:
        '201':
          description: The preview.
          content:
            application/json:
              schema: {$ref: 'http.json#/$defs/Preview'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/language-servers:
    parameters:
      - $ref: '#/components/parameters/Id'
    get:
      operationId: listLanguageServers
      tags: [language-servers]
      summary: List language servers
      description: Those that the sandbox has now.
      responses:
        '200':
          description: The servers.
          content:
            application/json:
              schema: {$ref: 'interfaces/language_servers.json#/$defs/LanguageServers'}
        default: {$ref: '#/components/responses/Error'}

  /v1/sandboxes/{id}/language-servers/{name}:
    parameters:
      - $ref: '#/components/parameters/Id'
      - $ref: '#/components/parameters/LanguageServerName'
    get:
      operationId: connectLanguageServer
      tags: [language-servers]
      summary: Start a language server and connect to it
      description: >-
        The stream is its stdin and stdout, and hanging up kills it. It does not postpone expiry.
      parameters:
        - name: cwd
          in: query
          schema:
            $ref: 'interfaces/language_servers.json#/$defs/LanguageServerOrder/properties/cwd'
        - $ref: '#/components/parameters/User'
        - $ref: '#/components/parameters/Upgrade'
        - $ref: '#/components/parameters/Subprotocols'
      responses:
        '101': {$ref: '#/components/responses/Stream'}
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: |
        The admin token can do everything.

        A tenant's token works with that tenant's sandboxes, checkpoints, templates and volumes.
        Another's gets the same 404 as one that does not exist. It can list and get images, but
        gets 403 for a change to them and for the routes that are for the admin. Beyond the
        tenant's rate of requests, the answer is 429.

        A sandbox's token, which comes in the reply to its create or fork, works for the routes
        under `/v1/sandboxes/{id}` of that sandbox, except `fork`, `checkpoints`, `templates` and
        `images`. Any other id gets 403, whether or not it exists.

  parameters:
    Id:
      name: id
      in: path
      required: true
      description: The sandbox's id.
      schema: {type: string, minLength: 1}
    Labels:
      name: label
      in: query
      description: NAME=VALUE. Every one must match.
      schema: {type: array, items: {type: string, pattern: '='}}
    CheckpointName:
      name: name
      in: path
      required: true
      description: Its id, or a name that no other has. A name that several have gets 409.
      schema: {type: string, minLength: 1}
    Name:
      name: name
      in: path
      required: true
      description: The admin names a tenant's as TENANT/NAME, with the slash written as %2F.
      schema: {type: string, minLength: 1}
    ProcessId:
      name: process_id
      in: path
      required: true
      description: The `id` of a process, a terminal or a session.
      schema: {type: string, minLength: 1}
    Port:
      name: port
      in: path
      required: true
      schema: {$ref: 'interfaces/ports.json#/$defs/Port/properties/port'}
    LanguageServerName:
      name: name
      in: path
      required: true
      schema: {$ref: 'interfaces/language_servers.json#/$defs/LanguageServerOrder/properties/name'}
    Path:
      name: path
      in: query
      required: true
      description: Absolute, or relative to the image's working directory.
      schema: {$ref: 'interfaces/files.json#/$defs/Place/properties/path'}
    Repository:
      name: path
      in: query
      description: The repository, or a folder in it.
      schema: {$ref: 'interfaces/git.json#/$defs/GitRepository/properties/path'}
    User:
      name: user
      in: query
      description: Whose rights to act with; by default the image's user.
      schema: {$ref: 'interfaces/common.json#/$defs/Command/properties/user'}
    Upgrade:
      name: Upgrade
      in: header
      required: true
      description: With the other headers of that upgrade. Without it the answer is 400.
      schema: {type: string, enum: [websocket, tcp]}
    Subprotocols:
      name: Sec-WebSocket-Protocol
      in: header
      description: >-
        A browser cannot set `Authorization` on a WebSocket. It offers the subprotocols `cloche`
        and `bearer.TOKEN` instead.
      schema: {type: string}

  headers:
    RequestId:
      description: Names the request in the node's log and journals.
      schema: {type: string, minLength: 1, maxLength: 128}

  responses:
    McpError:
      description: A JSON-RPC error, or the API's own if the request did not reach MCP.
      content:
        application/json:
          schema: {type: object, required: [error]}
    Done:
      description: It is done.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
    Egress:
      description: Its rules, normalised, and what it was denied.
      content:
        application/json:
          schema: {$ref: 'interfaces/egress.json#/$defs/EgressStatus'}
    Stream:
      description: >-
        After `Upgrade: websocket`, binary messages carry the stream, and an empty text message ends
        the client's direction. After `Upgrade: tcp`, the connection is the stream, and each
        direction closes on its own.
    Error:
      description: |
        The request failed.

        | status | `code` |
        |---|---|
        | 400 | `invalid_argument` |
        | 401 | `unauthenticated` |
        | 403 | `permission_denied` |
        | 404 | `not_found` |
        | 409 | `conflict` |
        | 410 | `sandbox_expired`, `sandbox_lost` |
        | 413 | `too_large` |
        | 422 | `unsupported`, `image_unavailable` |
        | 429 | `quota_exceeded` |
        | 500 | `internal` |
        | 503 | `no_capacity` |
      headers:
        Retry-After:
          description: How many seconds to wait, if the error is `retryable`.
          schema: {type: integer}
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
      content:
        application/json:
          schema: {$ref: 'http.json#/$defs/ErrorBody'}

  schemas:
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, const: ok}
