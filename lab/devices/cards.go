package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	pciDevices = "/sys/bus/pci/devices"
	e1000      = "PCI_ID=8086:100E"
	// Each NUMA node has a bus of its own. The plugin has the cards up to this slot, and the DRA driver the rest.
	lastPluginSlot = "02.0"
)

type card struct {
	address  string
	numaNode int64
}

// cards returns the cards that are plugged in now, of either the plugin or the DRA driver.
func cards(ofPlugin bool) []card {
	var found []card
	folders, _ := filepath.Glob(pciDevices + "/*")
	for _, folder := range folders {
		address := filepath.Base(folder)
		slot := address[strings.LastIndex(address, ":")+1:]
		if (slot <= lastPluginSlot) != ofPlugin || !strings.Contains(read(folder, "uevent"), e1000) {
			continue
		}
		if numaNode, err := strconv.ParseInt(read(folder, "numa_node"), 10, 64); err == nil {
			found = append(found, card{address, max(numaNode, 0)})
		}
	}
	return found
}

// read returns a file of a card, or nothing if the card has just gone.
func read(folder, name string) string {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	return strings.TrimSpace(string(content))
}
