package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"slices"

	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// serveStandIns offers devices that stand for those of a node that is rehearsed, until the context ends.
// The JSON text has the NUMA node of each device, or -1, by resource.
func serveStandIns(ctx context.Context, text string) {
	var places map[string][]int64
	if err := json.Unmarshal([]byte(text), &places); err != nil {
		log.Fatalf("cannot read STAND_INS: %v", err)
	}
	sockets := 0
	for resource, numaNodes := range places {
		var devices []card
		for number, numaNode := range numaNodes {
			devices = append(devices, card{fmt.Sprintf("%06d", number), numaNode})
		}
		sockets++
		socket := fmt.Sprintf("stand-in-%d.sock", sockets)
		go plugin{resource: resource, socket: socket, present: func() []card { return devices }, inOrder: true}.serve(ctx)
	}
	<-ctx.Done()
}

// GetPreferredAllocation prefers the lowest ids, so that the order of the devices says which container gets each.
func (plugin) GetPreferredAllocation(
	_ context.Context, request *api.PreferredAllocationRequest,
) (*api.PreferredAllocationResponse, error) {
	answer := &api.PreferredAllocationResponse{}
	for _, each := range request.ContainerRequests {
		ids := slices.Sorted(slices.Values(each.AvailableDeviceIDs))
		preferred := &api.ContainerPreferredAllocationResponse{DeviceIDs: ids[:min(len(ids), int(each.AllocationSize))]}
		answer.ContainerResponses = append(answer.ContainerResponses, preferred)
	}
	return answer, nil
}
