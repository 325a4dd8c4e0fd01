"""A release of the chart whose nights run in the cluster."""

import yaml

from tests.deploy.monitoring import PUSHGATEWAY
from tests.deploy.programs import CHART, helm
from tests.deploy.release import HERE
from tests.onlab.tools import kubectl, lab_settings, objects, until

RUN_SECONDS = 1200  # Python takes minutes to start on an emulated node.


def install(folder, image=None, **values):
    lab = lab_settings()
    values |= {"image": image or lab["runner_image"], "settings": {"image": lab["image"]}, "schedule": "0 0 29 2 *"}
    (folder / "values.yaml").write_text(yaml.safe_dump({"metrics": {"pushgateway": f"http://{PUSHGATEWAY}"}} | values))
    waiting = "--wait", "--wait-for-jobs", f"--timeout={RUN_SECONDS}s"
    helm("upgrade", "--install", "audit", CHART, HERE, f"--values={folder / 'values.yaml'}", *waiting)


def night(name):
    """Runs the CronJob now, and returns its pod's exit code and output."""
    kubectl("create", "job", HERE, "--from=cronjob/audit", name)

    def ended():
        pods = objects("pods", HERE, f"--selector=job-name={name}")
        return [pod for pod in pods if pod["status"]["phase"] in ("Succeeded", "Failed")]

    (pod,) = until(ended, f"the Job {name} to end", RUN_SECONDS)
    output = kubectl("logs", HERE, f"job/{name}")
    print(output)
    return pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"], output
