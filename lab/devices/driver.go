package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"strings"

	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/dynamic-resource-allocation/kubeletplugin"
	"k8s.io/dynamic-resource-allocation/resourceslice"
)

const (
	driverName = "nic.nodespec.test"
	cdiKind    = "nodespec.test/claim"
)

type driver struct {
	addresses map[string]string // Of each card, by its name in the ResourceSlice.
}

// startDriver registers the DRA driver with the kubelet, and publishes its cards.
// It starts nothing in a cluster that is too old for DRA.
func startDriver(ctx context.Context, node string) (*kubeletplugin.Helper, error) {
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	_, err = client.Discovery().ServerResourcesForGroupVersion(resourceapi.SchemeGroupVersion.String())
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	own := driver{map[string]string{}}
	var slice resourceslice.Slice
	for _, each := range cards(false) {
		name := "card-" + strings.NewReplacer(":", "-", ".", "-").Replace(each.address)
		own.addresses[name] = each.address
		slice.Devices = append(slice.Devices, resourceapi.Device{
			Name: name,
			Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{
				"pciAddress": {StringValue: &each.address},
				"numaNode":   {IntValue: &each.numaNode},
			},
		})
	}
	helper, err := kubeletplugin.Start(
		ctx, own, kubeletplugin.DriverName(driverName), kubeletplugin.NodeName(node), kubeletplugin.KubeClient(client),
	)
	if err != nil {
		return nil, err
	}
	pools := map[string]resourceslice.Pool{node: {Slices: []resourceslice.Slice{slice}}}
	return helper, helper.PublishResources(ctx, resourceslice.DriverResources{Pools: pools})
}

func (d driver) PrepareResourceClaims(
	_ context.Context, claims []*resourceapi.ResourceClaim,
) (map[types.UID]kubeletplugin.PrepareResult, error) {
	results := map[types.UID]kubeletplugin.PrepareResult{}
	for _, claim := range claims {
		results[claim.UID] = d.prepare(claim)
	}
	return results, nil
}

// prepare writes a CDI file, by which the runtime tells the container the addresses of the claim's cards.
func (d driver) prepare(claim *resourceapi.ResourceClaim) (result kubeletplugin.PrepareResult) {
	var addresses []string
	for _, each := range claim.Status.Allocation.Devices.Results {
		if each.Driver != driverName {
			continue
		}
		addresses = append(addresses, d.addresses[each.Device])
		result.Devices = append(result.Devices, kubeletplugin.Device{
			Requests:     []string{each.Request},
			PoolName:     each.Pool,
			DeviceName:   each.Device,
			CDIDeviceIDs: []string{cdiKind + "=" + string(claim.UID)},
		})
	}
	edits := map[string]any{"env": []string{"PCIDEVICE_CLAIMED=" + strings.Join(addresses, ",")}}
	content, _ := json.Marshal(map[string]any{
		"cdiVersion": "0.5.0",
		"kind":       cdiKind,
		"devices":    []any{map[string]any{"name": claim.UID, "containerEdits": edits}},
	})
	result.Err = os.WriteFile(cdiFile(claim.UID), content, 0o644)
	return result
}

func (driver) UnprepareResourceClaims(
	_ context.Context, claims []kubeletplugin.NamespacedObject,
) (map[types.UID]error, error) {
	results := map[types.UID]error{}
	for _, claim := range claims {
		if results[claim.UID] = os.Remove(cdiFile(claim.UID)); errors.Is(results[claim.UID], fs.ErrNotExist) {
			results[claim.UID] = nil
		}
	}
	return results, nil
}

func (driver) WatchHealthStatus(context.Context, chan<- kubeletplugin.DeviceHealthReport) error {
	return kubeletplugin.ErrHealthNotSupported
}

func (driver) HandleError(_ context.Context, err error, message string) {
	log.Printf("%s: %v", message, err)
}

func cdiFile(claim types.UID) string {
	return "/var/run/cdi/nodespec-" + string(claim) + ".json"
}
