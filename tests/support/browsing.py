from playwright.sync_api import expect


def idle(page):
    page.wait_for_timeout(300)
    expect(page.locator("[data-testid=stApp]")).to_have_attribute("data-test-script-state", "notRunning")


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    idle(page)


def tap(page, text):
    page.get_by_text(text, exact=True).first.click()
    idle(page)


def pick(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(option)
    page.get_by_role("option", name=option).first.click()
    idle(page)
