// Loads for a lab node. Each leaves a pause, since a thread that never sleeps can starve an emulated node.
//
//	spin SHARE            one lasting thread takes this share of a CPU
//	fork SHARE SECONDS    processes that each live for so long take it
//	unmap                 one thread maps and unmaps memory while another runs
//	huge PAGES            holds so many huge pages of 2 MiB
//	hold MIB              holds so much memory
//	overrun               idles, and after SIGUSR1 runs until its cgroup has been throttled once
package main

import (
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const period = 200 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(index int) float64 { return must(strconv.ParseFloat(os.Args[index], 64)) }

func burn(span time.Duration) {
	for end := time.Now().Add(span); time.Now().Before(end); {
	}
}

// Works and rests in turns, for ever.
func cycle(share float64, work func()) {
	runtime.LockOSThread()
	for {
		began := time.Now()
		work()
		rest := syscall.NsecToTimespec(int64(float64(time.Since(began)) * (1 - share) / share))
		for syscall.Nanosleep(&rest, &rest) != nil {
		}
	}
}

func spin(share float64) { cycle(share, func() { burn(time.Duration(share * float64(period))) }) }

func touched(bytes, flags int) []byte {
	memory := must(syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|flags))
	for at := 0; at < bytes; at += 4096 {
		memory[at] = 1
	}
	return memory
}

func overrun() {
	told, counter := make(chan os.Signal, 1), regexp.MustCompile(`nr_throttled \d+`)
	throttled := func() string { return string(counter.Find(must(os.ReadFile("/sys/fs/cgroup/cpu.stat")))) }
	signal.Notify(told, syscall.SIGUSR1)
	for range told {
		for before := throttled(); throttled() == before; {
		}
	}
}

func main() {
	switch os.Args[1] {
	case "burn":
		burn(time.Duration(number(2) * float64(time.Second)))
	case "spin":
		spin(number(2))
	case "fork":
		cycle(number(2), func() { must(exec.Command(os.Args[0], "burn", os.Args[3]).Output()) })
	case "unmap":
		go spin(0.9)
		cycle(0.9, func() {
			for range 50 {
				syscall.Munmap(touched(4*4096, 0))
			}
		})
	case "huge":
		touched(int(number(2))<<21, syscall.MAP_HUGETLB)
		time.Sleep(24 * time.Hour)
	case "hold":
		touched(int(number(2))<<20, 0)
		time.Sleep(24 * time.Hour)
	case "overrun":
		overrun()
	default:
		panic("no such load: " + os.Args[1])
	}
}
