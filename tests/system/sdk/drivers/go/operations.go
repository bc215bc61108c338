package main

import (
	"bytes"
	"context"
	"fmt"

	"cloche"
)

func perform(ctx context.Context, client *cloche.Client, r request) (reply, error) {
	args := as[arguments](r)
	box := client.Sandbox(r.ID).As(args.User)
	process := box.Process(args.ProcessID)
	repository := box.Repository(args.Path)
	data := bytes.NewReader(r.Data)

	switch r.Op {
	case "getHealth":
		return result(client.Health(ctx))
	case "getInfo":
		return result(client.Info(ctx))
	case "listTools":
		return result(client.ListTools(ctx))
	case "callTool":
		return result(client.CallTool(ctx, args.Name, args.Arguments))

	case "followEvents":
		return reply{}, follow(ctx, client, r.Count)
	case "listNodes":
		return result(client.ListNodes(ctx))
	case "listTenants":
		return result(client.ListTenants(ctx))
	case "drainNode":
		return result(client.Drain(ctx))
	case "undrainNode":
		return reply{}, client.Undrain(ctx)
	case "listPools":
		return result(client.ListPools(ctx))
	case "setPools":
		options := cloche.SetPoolsOptions{KeepOthers: args.KeepOthers}
		return result(client.SetPools(ctx, args.Pools, options))
	case "reloadConfig":
		return result(client.Reload(ctx))
	case "getMetrics":
		text, err := client.Metrics(ctx)
		return reply{Data: []byte(text)}, err

	case "createSandbox":
		spec := as[cloche.SandboxSpec](r)
		spec.IdempotencyKey = args.IdempotencyKey
		return result(client.CreateSandbox(ctx, spec))
	case "listSandboxes":
		return all(client.ListSandboxes(ctx, cloche.SandboxQuery{Labels: args.Labels}))
	case "deleteSandboxes":
		return result(client.DeleteSandboxes(ctx, args.Labels))
	case "getSandbox":
		return result(client.GetSandbox(ctx, r.ID))
	case "deleteSandbox":
		return reply{}, box.Delete(ctx)
	case "setLease":
		return result(box.SetLease(ctx, as[cloche.SandboxSpec](r).TTL))
	case "forkSandbox":
		return result(box.Fork(ctx, as[cloche.ForkSpec](r)))
	case "hibernateSandbox":
		return result(box.Hibernate(ctx))
	case "getEgress":
		return result(box.GetEgress(ctx))
	case "setEgress":
		return result(box.SetEgress(ctx, as[cloche.Egress](r)))
	case "getUsage":
		return result(box.Usage(ctx))

	case "createCheckpoint":
		return result(box.CreateCheckpoint(ctx, as[cloche.CheckpointSpec](r)))
	case "listCheckpoints":
		query := cloche.CheckpointQuery{SandboxID: args.SandboxID, Labels: args.Labels}
		return result(client.ListCheckpoints(ctx, query))
	case "getCheckpoint":
		return result(client.GetCheckpoint(ctx, args.Name))
	case "deleteCheckpoint":
		return reply{}, client.DeleteCheckpoint(ctx, args.Name)
	case "createTemplate":
		return result(box.CreateTemplate(ctx, as[cloche.TemplateSpec](r)))
	case "listTemplates":
		return result(client.ListTemplates(ctx))
	case "getTemplate":
		return result(client.GetTemplate(ctx, args.Name))
	case "deleteTemplate":
		return reply{}, client.DeleteTemplate(ctx, args.Name)
	case "createVolume":
		return result(client.CreateVolume(ctx, as[cloche.VolumeSpec](r)))
	case "listVolumes":
		return result(client.ListVolumes(ctx))
	case "getVolume":
		return result(client.GetVolume(ctx, args.Name))
	case "deleteVolume":
		return reply{}, client.DeleteVolume(ctx, args.Name)

	case "importImage":
		return result(client.ImportImage(ctx, as[cloche.ImageImport](r)))
	case "loadImage":
		return result(client.LoadImage(ctx, args.Name, data, cloche.LoadOptions{Tag: args.Tag}))
	case "createImage":
		return result(box.CreateImage(ctx, as[cloche.ImageSpec](r)))
	case "listImages":
		return result(client.ListImages(ctx))
	case "getImage":
		return result(client.GetImage(ctx, args.Name))
	case "deleteImage":
		return reply{}, client.DeleteImage(ctx, args.Name)
	case "pruneImages":
		return result(client.PruneImages(ctx))

	case "exec":
		return result(box.Exec(ctx, as[cloche.Command](r)))
	case "execStream":
		return execStream(ctx, box, as[cloche.Command](r), r.Data)
	case "startProcess":
		command := as[cloche.Command](r)
		command.CloseStdin = args.Stdin != nil
		return result(box.StartProcess(ctx, command))
	case "listProcesses":
		return result(box.ListProcesses(ctx, args.Kind))
	case "getProcess":
		return result(process.Inspect(ctx))
	case "removeProcess":
		return reply{}, process.Remove(ctx)
	case "signalProcess":
		return result(process.Signal(ctx, args.Signal))
	case "readLog":
		return result(process.ReadLog(ctx, or(args.Offset, 0)))
	case "attachProcess":
		return attach(ctx, process, args.attachOptions())
	case "writeInput":
		options := cloche.InputOptions{Offset: args.Offset, Close: args.Close}
		return under("next_offset")(process.WriteInput(ctx, data, options))
	case "openTerminal":
		return result(box.OpenTerminal(ctx, as[cloche.TerminalSpec](r)))
	case "joinTerminal":
		return converse(ctx, r)(box.Terminal(args.ProcessID).Attach(ctx, args.attachOptions()))
	case "resizeTerminal":
		return reply{}, box.Terminal(args.ProcessID).Resize(ctx, args.Rows, args.Columns)
	case "openSession":
		return result(box.OpenSession(ctx, as[cloche.SessionSpec](r)))
	case "removeSession":
		return reply{}, box.Session(args.ProcessID).Remove(ctx)
	case "execInSession":
		return result(box.Session(args.ProcessID).Exec(ctx, as[cloche.SessionCommand](r)))

	case "readFile":
		return download(box.OpenRange(ctx, args.Path, or(args.Offset, 0), or(args.Length, -1)))
	case "writeFile":
		return under("size")(box.Upload(ctx, args.Path, data, args.fileMode()))
	case "removeFile":
		if or(args.Recursive, false) {
			return reply{}, box.RemoveAll(ctx, args.Path)
		}
		return reply{}, box.Remove(ctx, args.Path)
	case "statFile":
		if or(args.Follow, false) {
			return result(box.Stat(ctx, args.Path))
		}
		return result(box.Lstat(ctx, args.Path))
	case "listFiles":
		return all(box.ListFiles(ctx, args.Path, args.listOptions()))
	case "makeFolder":
		return result(box.MakeFolder(ctx, args.Path, args.fileMode()))
	case "moveFile":
		return result(box.Move(ctx, args.From, args.To, as[cloche.MoveOptions](r)))
	case "pullTree":
		return download(box.PullTree(ctx, args.Path))
	case "pushTree":
		return result(box.PushTree(ctx, args.Path, data))
	case "measureTree":
		return result(box.MeasureTree(ctx, args.Path))
	case "pullFolder":
		return reply{}, box.PullFolder(ctx, args.Path, args.Local)
	case "pushFolder":
		return result(box.PushFolder(ctx, args.Local, args.Path))
	case "searchFiles":
		return result(box.Search(ctx, as[cloche.Search](r)))
	case "replaceInFiles":
		return result(box.Replace(ctx, as[cloche.Replacement](r)))
	case "watchFiles":
		return reply{}, watch(ctx, box, args, r.Count)

	case "gitClone":
		return result(box.GitClone(ctx, as[cloche.GitClone](r)))
	case "gitStatus":
		return result(repository.Status(ctx))
	case "gitDiff":
		return result(repository.Diff(ctx, as[cloche.GitComparison](r)))
	case "gitAdd":
		return result(repository.Add(ctx, args.Files...))
	case "gitCommit":
		return result(repository.Commit(ctx, as[cloche.GitCommit](r)))
	case "gitListBranches":
		return under("branches")(repository.ListBranches(ctx))
	case "gitCreateBranch":
		return under("branches")(repository.CreateBranch(ctx, args.Name, args.From))
	case "gitDeleteBranch":
		options := cloche.DeleteBranchOptions{Force: args.Force}
		return under("branches")(repository.DeleteBranch(ctx, args.Name, options))
	case "gitCheckout":
		return result(repository.Checkout(ctx, as[cloche.GitCheckout](r)))
	case "gitPull":
		return result(repository.Pull(ctx, as[cloche.GitPull](r)))
	case "gitPush":
		return result(repository.Push(ctx, as[cloche.GitPush](r)))

	case "connectPort":
		return converse(ctx, r)(box.DialPort(ctx, args.Port))
	case "createPreview":
		return result(box.CreatePreview(ctx, as[cloche.PreviewSpec](r)))
	case "listLanguageServers":
		return result(box.ListLanguageServers(ctx))
	case "connectLanguageServer":
		return converse(ctx, r)(box.DialLanguageServer(ctx, args.Name, args.Cwd))
	}
	return reply{}, fmt.Errorf("the driver has no operation %q", r.Op)
}
