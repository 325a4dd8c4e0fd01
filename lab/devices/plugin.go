package main

import (
	"context"
	"log"
	"maps"
	"net"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

type plugin struct {
	api.UnimplementedDevicePluginServer
	resource, socket string
	present          func() []card
	inOrder          bool // Whether it asks the kubelet for the lowest ids.
}

var cardPlugin = plugin{resource: "nodespec.test/nic", socket: "nodespec-nic.sock", present: func() []card {
	return cards(true)
}}

func (p plugin) GetDevicePluginOptions(context.Context, *api.Empty) (*api.DevicePluginOptions, error) {
	return &api.DevicePluginOptions{GetPreferredAllocationAvailable: p.inOrder}, nil
}

// ListAndWatch reports the cards whenever they change. One that has been unplugged is unhealthy.
func (p plugin) ListAndWatch(_ *api.Empty, stream api.DevicePlugin_ListAndWatchServer) error {
	var reported map[card]string
	for ok := true; ok; ok = pause(stream.Context()) {
		health := map[card]string{}
		for known := range reported {
			health[known] = api.Unhealthy
		}
		for _, present := range p.present() {
			health[present] = api.Healthy
		}
		if reported != nil && maps.Equal(health, reported) {
			continue
		}
		answer := &api.ListAndWatchResponse{}
		for each, state := range health {
			var topology *api.TopologyInfo
			if each.numaNode >= 0 {
				topology = &api.TopologyInfo{Nodes: []*api.NUMANode{{ID: each.numaNode}}}
			}
			answer.Devices = append(answer.Devices, &api.Device{ID: each.address, Health: state, Topology: topology})
		}
		if err := stream.Send(answer); err != nil {
			return err
		}
		reported = health
	}
	return nil
}

// Allocate tells each container the addresses of the cards that the kubelet has chosen.
func (plugin) Allocate(_ context.Context, request *api.AllocateRequest) (*api.AllocateResponse, error) {
	answer := &api.AllocateResponse{}
	for _, each := range request.ContainerRequests {
		variables := map[string]string{"PCIDEVICE_NODESPEC_TEST_NIC": strings.Join(each.DevicesIds, ",")}
		answer.ContainerResponses = append(answer.ContainerResponses, &api.ContainerAllocateResponse{Envs: variables})
	}
	return answer, nil
}

// serve registers with each kubelet that starts, until the context ends.
func (p plugin) serve(ctx context.Context) {
	for ok := true; ok; ok = pause(ctx) {
		if err := p.serveOneKubelet(ctx); err != nil {
			log.Printf("cannot register with the kubelet: %v", err)
		}
	}
}

// serveOneKubelet returns once the socket is gone: a kubelet that starts removes those of all plugins.
func (p plugin) serveOneKubelet(ctx context.Context) error {
	socketPath := api.DevicePluginPath + p.socket
	_ = os.Remove(socketPath)
	listener, err := net.Listen("unix", socketPath)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	defer server.Stop()
	api.RegisterDevicePluginServer(server, p)
	go server.Serve(listener)

	kubelet, err := grpc.NewClient("unix://"+api.KubeletSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer kubelet.Close()
	request := &api.RegisterRequest{Version: api.Version, Endpoint: p.socket, ResourceName: p.resource}
	if _, err := api.NewRegistrationClient(kubelet).Register(ctx, request); err != nil {
		return err
	}
	for err == nil && pause(ctx) {
		_, err = os.Stat(socketPath)
	}
	return nil
}

// pause waits for a moment, and returns false if the context has ended.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(2 * time.Second):
		return true
	}
}
