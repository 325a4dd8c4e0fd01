// The lab's device plugin and DRA driver. They hand out the node's spare network cards, and say on which NUMA node
// the kernel has each. Which card goes to whom is left to the kubelet and the scheduler.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if standIns := os.Getenv("STAND_INS"); standIns != "" {
		serveStandIns(ctx, standIns)
		return
	}
	driver, err := startDriver(ctx, os.Getenv("NODE_NAME"))
	if err != nil {
		log.Fatalf("cannot start the DRA driver: %v", err)
	}
	if driver != nil {
		defer driver.Stop()
	}
	cardPlugin.serve(ctx)
}
